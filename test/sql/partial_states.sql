-- Aggregates in two steps, as they run on Citus's shards.
CREATE TABLE parts AS
SELECT id, id % 4 AS shard, nullif(id % 11, 0) AS amount, id % 7 / 4.0 AS price, id % 5 / 8::float8 AS weight,
       repeat('é', id % 6) AS name, date '2024-05-01' + id % 3 AS day, md5((id % 2)::text)::uuid AS tag
FROM generate_series(1, 200) AS id;

CREATE FUNCTION in_two_steps(aggregate regprocedure, arguments text, OUT states bytea[], OUT combination text)
LANGUAGE plpgsql AS $$
DECLARE
    types text;
BEGIN
    EXECUTE format('SELECT array_agg(state)
                    FROM (SELECT unnest(feature_ext.array_agg($1, %s)) AS state FROM parts GROUP BY shard) AS shards',
                   arguments) INTO states USING aggregate;
    EXECUTE format('SELECT concat_ws('', NULL::'', pg_typeof(%s)) FROM parts',
                   replace(arguments, ',', '), pg_typeof(')) INTO types;
    combination := format('SELECT feature_ext.combine_states($1, %L, NULL::%s, NULL::%s)::text', aggregate,
                          pg_get_function_result(aggregate), types);
END $$;

CREATE TABLE calls AS
SELECT aggregate, arguments, step.*
FROM (VALUES ('count_cate("any", "any")'::regprocedure, 'amount, name'),
             ('sum_cate_jsonb("any", "any")', 'price, day'),
             ('avg_cate_where("any", bool, "any")', 'weight, id > 9, price'),
             ('top_n_key_min_cate_where("any", bool, "any", int8)', 'price, true, tag, 1::int8'),
             ('top_n_value_ratio_cate("any", bool, "any", int8)', 'id, amount > 4, day::timestamp, 2::int8'),
             ('topn_frequency("any", int8)', 'name, 3::int8'),
             ('distinct_count("any")', 'amount'),
             ('entropy("any")', 'price'),
             ('median("any")', 'weight'),
             ('max_where(int2, bool)', 'amount::int2, id < 5'),
             ('avg_where(numeric, bool)', 'price, id < 0')) AS listed (aggregate, arguments),
     in_two_steps(aggregate, arguments) AS step;

CREATE FUNCTION result_of(query text, states bytea[] = NULL) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE query INTO result USING states;
    RETURN result;
END $$;

-- The result is that of the aggregate itself, also for no rows.
SELECT aggregate, result_of(combination, states) IS NOT DISTINCT FROM result_of(whole) AS same,
       result_of(combination) IS NOT DISTINCT FROM result_of(whole || ' WHERE false') AS same_for_none
FROM calls, format('SELECT %s(%s)::text FROM parts', aggregate::regproc, arguments) AS whole;

-- A damaged state gives some result or an error, and nothing worse.
SELECT setseed(0.5);
DO $$
DECLARE
    call record;
    refused int := 0;
BEGIN
    FOR call IN SELECT combination, states[1] AS state FROM calls, generate_series(1, 60) LOOP
        BEGIN
            PERFORM result_of(call.combination, ARRAY[call.state, set_byte(
                call.state, floor(random() * length(call.state))::int, floor(random() * 256)::int)]);
        EXCEPTION WHEN data_exception OR protocol_violation THEN
            refused := refused + 1;
        END;
    END LOOP;
    ASSERT refused BETWEEN 1 AND 659;
END $$;
SELECT feature_ext.combine_states('{NULL}', 'median("any")', NULL::float8, 1);
SELECT feature_ext.combine_states('{"\\x00"}', 'median("any")', NULL::float8, 1);
-- Nor may its counts and sums wrap around.
SELECT feature_ext.combine_states(ARRAY[state, state], 'count_where("any", bool)', NULL::int8, 1, true)
FROM int8send(9223372036854775807) AS state;
SELECT feature_ext.combine_states(ARRAY[state, state], 'avg_where(int4, bool)', NULL::float8, 1, true)
FROM (SELECT int8send(1) || int8send(9223372036854775807) || int8send(0)) AS huge (state);

-- The aggregate must be one of ours that combines, and the types must be its own.
SELECT feature_ext.array_agg('sum(int)', 1);
SELECT feature_ext.array_agg('drawdown("any")', 1);
SELECT feature_ext.array_agg('count_cate("any", "any")', 1);
SELECT feature_ext.array_agg('count_where("any", bool)', 1, 2);
SELECT feature_ext.array_agg('distinct_count("any")', ARRAY[1]);
SELECT feature_ext.array_agg(NULL, 1);
SELECT feature_ext.array_agg(aggregate, 1)
FROM unnest('{median(\"any\"), entropy(\"any\")}'::regprocedure[]) AS aggregate;
SELECT feature_ext.combine_states(NULL, 'median("any")', NULL::text, 1);

BEGIN;
CREATE ROLE regress_partial_states;
REVOKE EXECUTE ON FUNCTION median("any") FROM PUBLIC;
SET ROLE regress_partial_states;
SELECT feature_ext.array_agg('median("any")', 1);
ROLLBACK;

DROP TABLE parts, calls;
DROP FUNCTION in_two_steps, result_of;
