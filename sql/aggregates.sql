-- OpenMLDB's aggregates and those of timelines. Each has its own two transition functions; the other support
-- functions are shared.

CREATE FUNCTION feature_ext.aggregate_combine(internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'feature_ext_aggregate_combine' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.aggregate_combine IS 'aggregate combine function';

CREATE FUNCTION feature_ext.aggregate_serialize(internal) RETURNS bytea
    AS 'MODULE_PATHNAME', 'feature_ext_aggregate_serialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.aggregate_serialize IS 'aggregate serial function';

CREATE FUNCTION feature_ext.aggregate_deserialize(bytea, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'feature_ext_aggregate_deserialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.aggregate_deserialize IS 'aggregate deserial function';

-- An aggregate's arguments are declared as "any" where it takes many types, and checked at its first row.
-- Those that return the type of their value are declared for each type instead, so that a domain gives its
-- base type. Partial states are not combined where the order of rows matters, or all arithmetic is in floats.
DO $$
DECLARE
    support record;
    aggregate record;
    declare_support constant text :=
        'CREATE FUNCTION feature_ext.%1$I(%2$s) RETURNS %3$s AS %4$L, %5$L LANGUAGE c %6$s PARALLEL SAFE;
         COMMENT ON FUNCTION feature_ext.%1$I(%2$s) IS %7$L';
    library constant text := 'MODULE_PATHNAME';
    numbers constant text[] := '{int2, int4, int8, float4, float8, numeric}';
    declared text[] := '{}';
    installation_schema constant regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'feature_ext');
BEGIN
    -- Final functions. A list may hold times, which print in the session's time zone.
    FOR support IN
        SELECT * FROM (VALUES
            ('count', 'internal', 'int8', 'count', 'IMMUTABLE'),
            ('share', 'internal', 'float8', 'share', 'IMMUTABLE'),
            ('list', 'internal', 'text', 'list', 'STABLE'),
            ('jsonb', 'internal', 'jsonb', 'jsonb', 'STABLE'),
            ('array', 'internal, anycompatible', 'anycompatiblearray', 'array', 'IMMUTABLE'),
            ('array', 'internal, anycompatible, int8', 'anycompatiblearray', 'array', 'IMMUTABLE'),
            ('array', 'internal, anycompatible, int8, int8', 'anycompatiblearray', 'array', 'IMMUTABLE'),
            ('value', 'internal, anycompatible', 'anycompatible', 'result', 'IMMUTABLE'),
            ('value', 'internal, anycompatible, int8, bool', 'anycompatible', 'result', 'IMMUTABLE')
        ) AS finals (name, arguments, result, symbol, volatility)
        UNION ALL
        SELECT type, 'internal', type, 'result', 'IMMUTABLE' FROM unnest(numbers) AS type
    LOOP
        EXECUTE format(declare_support, 'aggregate_' || support.name, support.arguments, support.result,
                       library, 'feature_ext_aggregate_' || support.symbol, support.volatility,
                       'aggregate final function');
    END LOOP;

    FOR aggregate IN
        WITH measures (measure, noun) AS (
            VALUES ('count', 'count'), ('sum', 'sum'), ('avg', 'mean'), ('min', 'minimum'), ('max', 'maximum')
        ), category_forms (name, arguments, final, description) AS (VALUES
            ('%s_cate', '"any", "any"', 'list', '%s of the values of each key'),
            ('%s_cate_jsonb', '"any", "any"', 'jsonb', '%s of the values of each key, as a JSON object'),
            ('%s_cate_where', '"any", bool, "any"', 'list',
             '%s of the values that meet a condition, for each key'),
            ('top_n_key_%s_cate_where', '"any", bool, "any", int8', 'list',
             '%s of the values that meet a condition, for the n greatest keys'),
            ('top_n_value_%s_cate_where', '"any", bool, "any", int8', 'list',
             '%s of the values that meet a condition, for the n keys where it is greatest')
        )
        SELECT *, arguments AS support_arguments FROM (VALUES
            ('count_where', '"any", bool', 'count', true, 'number of values that meet a condition'),
            ('distinct_count', '"any"', 'count', true,
             'number of distinct values, with NULL as the type''s zero'),
            ('count_distinct', '"any"', 'count', true, 'count(DISTINCT) for windows'),
            ('entropy', '"any"', 'float8', true, 'Shannon entropy of the values, in bits'),
            ('top1_ratio', '"any"', 'share', true, 'share of the commonest value'),
            ('median', '"any"', 'float8', true, 'middle value, or the mean of the middle two'),
            ('std', '"any"', 'float8', false, 'sample standard deviation'),
            ('drawdown', '"any"', 'float8', false, 'greatest fall from a value to a later one, as a share'),
            ('ew_avg', '"any", float8', 'float8', false, 'exponentially weighted mean'),
            ('nth_value_where', 'anycompatible, int8, bool', 'value', false,
             'value in the n-th row that meets a condition'),
            ('first_non_null', 'anycompatible', 'value', false, 'first value that is not NULL'),
            ('last_non_null', 'anycompatible', 'value', false, 'last value that is not NULL'),
            ('collect', 'anycompatible', 'array', false, 'the values that are not NULL, oldest first'),
            ('collect', 'anycompatible, int8', 'array', false, 'the newest max values that are not NULL'),
            ('collect', 'anycompatible, int8, int8', 'array', false,
             'the newest max values that are not NULL, if there are at least min'),
            ('top', '"any", int8', 'list', true, 'the n greatest values'),
            ('topn_frequency', '"any", int8', 'list', true, 'the n commonest values'),
            ('top_n_key_ratio_cate', '"any", bool, "any", int8', 'list', true,
             'share of the values that meet a condition, for the n greatest keys'),
            ('top_n_value_ratio_cate', '"any", bool, "any", int8', 'list', true,
             'share of the values that meet a condition, for the n keys where it is greatest')
        ) AS singles (name, arguments, final, combines, description)
        UNION ALL
        SELECT format(name, measure), arguments, final, true, format(description, noun), arguments
        FROM measures, category_forms
        UNION ALL
        SELECT measure || '_where', type || ', bool', CASE measure WHEN 'avg' THEN 'float8' ELSE type END,
               measure IN ('min', 'max') OR type NOT IN ('float4', 'float8'),
               noun || ' of the values that meet a condition', '"any", bool'
        FROM measures, unnest(numbers) AS type
        WHERE measure <> 'count'
    LOOP
        FOR support IN
            SELECT name, 'internal, ' || aggregate.support_arguments AS arguments, description
            FROM (VALUES
                (aggregate.name || '_add', 'aggregate transition function'),
                (aggregate.name || '_add_moving', 'moving-aggregate transition function'),
                ('aggregate_remove', 'moving-aggregate inverse transition function')
            ) AS transitions (name, description)
        LOOP
            CONTINUE WHEN support.name || support.arguments = ANY (declared);
            declared := declared || (support.name || support.arguments);
            EXECUTE format(declare_support, support.name, support.arguments, 'internal', library,
                           'feature_ext_' || support.name, 'IMMUTABLE', support.description);
        END LOOP;

        EXECUTE format(
            'CREATE AGGREGATE %9$s.%1$I(%2$s) (
                 STYPE = internal, SFUNC = feature_ext.%3$I, FINALFUNC = feature_ext.%5$I,
                 MSTYPE = internal, MSFUNC = feature_ext.%4$I, MFINALFUNC = feature_ext.%5$I,
                 MINVFUNC = feature_ext.aggregate_remove, %6$s %7$s PARALLEL = SAFE);
             COMMENT ON AGGREGATE %9$s.%1$I(%2$s) IS %8$L',
            aggregate.name, aggregate.arguments, aggregate.name || '_add', aggregate.name || '_add_moving',
            'aggregate_' || aggregate.final,
            CASE WHEN aggregate.combines THEN
                'COMBINEFUNC = feature_ext.aggregate_combine, SERIALFUNC = feature_ext.aggregate_serialize,
                 DESERIALFUNC = feature_ext.aggregate_deserialize,'
            END,
            CASE WHEN aggregate.final IN ('value', 'array') THEN 'FINALFUNC_EXTRA, MFINALFUNC_EXTRA,' END,
            aggregate.description,
            CASE aggregate.name WHEN 'count_distinct' THEN 'feature_ext' ELSE installation_schema::text END);
    END LOOP;
END
$$;

