-- The tables that random_windows.py writes queries for.

-- Some builds of PostgreSQL lack ICU.
SELECT to_regcollation('"und-x-icu"') IS NOT NULL AS has_icu \gset
\if :has_icu
    CREATE COLLATION linguistic FROM "und-x-icu";
    CREATE COLLATION ignoring_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
\else
    CREATE COLLATION linguistic (locale = 'C.UTF-8');
    CREATE COLLATION ignoring_case FROM "POSIX";
\endif

CREATE TYPE details AS (owner text, score integer);
CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
CREATE DOMAIN small_amount AS integer CHECK (VALUE < 100);

-- It depends on the order of its rows, is strict, and has no inverse.
CREATE FUNCTION mix(state bigint, value integer) RETURNS bigint
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN (state * 31 + value) % 1000003;
CREATE AGGREGATE mixed(integer) (STYPE = bigint, SFUNC = mix, INITCOND = '7', PARALLEL = SAFE);

-- Its inverse declines now and then, which forces a recomputation.
CREATE FUNCTION subtract_unless_odd(state integer, value integer) RETURNS integer
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN CASE WHEN value % 2 = 0 THEN state - value END;
CREATE AGGREGATE total(integer) (
    STYPE = integer, SFUNC = int4pl, MSTYPE = integer, MSFUNC = int4pl, MINVFUNC = subtract_unless_odd,
    PARALLEL = SAFE);

CREATE FUNCTION below(bound integer) RETURNS integer
    LANGUAGE sql RETURN CASE WHEN random() > 0.08 THEN floor(random() * bound) END;
CREATE FUNCTION pick(VARIADIC choices text[]) RETURNS text
    LANGUAGE sql RETURN choices[1 + below(cardinality(choices))];
CREATE FUNCTION rarely(rare text, usual text) RETURNS text
    LANGUAGE sql RETURN CASE WHEN random() < 0.04 THEN rare ELSE usual END;

-- A column named odd_* has the extremes and special values of its type.
CREATE TABLE small (
    id integer PRIMARY KEY, entity integer, dropped text,
    i2 smallint, i4 integer, i8 bigint, odd_i4 integer, odd_i8 bigint, amount small_amount,
    f4 real, f8 double precision, odd_f4 real, odd_f8 double precision, num numeric, odd_num numeric,
    flag boolean, feeling mood, uid uuid,
    plain text COLLATE "C", icu text COLLATE linguistic, caseless text COLLATE ignoring_case,
    padded bpchar, short varchar(10), toasted text,
    day date, ts timestamp, tstz timestamptz, odd_ts timestamp, rising timestamptz, span interval,
    info details, doc jsonb, list integer[]);
CREATE TABLE skewed (LIKE small INCLUDING INDEXES);

CREATE PROCEDURE fill(target regclass, row_count integer, entities integer, share_of_first float8)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($insert$
        INSERT INTO %s
        SELECT id, CASE WHEN random() < $3 THEN 0 ELSE below($2) END, 'gone',
            below(7) - 3, below(200) - 50, below(40) * 10000000000,
            rarely(pick('2147483647', '-2147483648'), below(9)::text)::integer,
            rarely(pick('9223372036854775807', '-9223372036854775808'), below(9)::text)::bigint,
            below(12), below(80) / 4.0 - 5, below(100000) / 100.0 - 300,
            rarely(pick('NaN', 'Infinity', '-Infinity'), pick('0', '-0', '1.5', '-2', '4'))::real,
            rarely(pick('NaN', 'Infinity', '-Infinity'), pick('0', '-0', '1.5', '-2', '4'))::float8,
            pick('1', '1.0', '1.000', '2.5', '2.50', '-7', '0', '0.00', '12345678901234567890.12')::numeric,
            rarely(pick('NaN', 'Infinity', '-Infinity'), pick('3', '3.0', '-0.125', '8'))::numeric,
            below(3) = 0, pick('sad', 'fine', 'glad')::mood, md5(below(15)::text)::uuid,
            pick('', 'a', 'B', 'b', 'ab', 'é', 'a long common prefix, then x', 'a long common prefix, then y'),
            pick('a', 'A', 'b', 'B', 'é', 'e', 'f', '_z'), pick('a', 'A', 'b', 'B', 'ab', 'aB', 'é', U&'e\0301'),
            pick('a', 'a ', 'a  ', 'b', 'b ', ''), 'v' || below(30),
            -- Compressed in line, and out of line.
            rarely(CASE WHEN random() < 0.5 THEN repeat(pick('x', 'y'), 5000)
                        ELSE (SELECT string_agg(md5((n + id %% 3)::text), '') FROM generate_series(1, 150) AS n)
                   END, pick('x', 'y', 'z')),
            date '2024-01-25' + below(70),
            timestamp '2024-01-27' + below(280) * interval '6 hours',
            -- Around the changes of New York's clocks, and the ends of months.
            pick('2024-03-09 00:00+00', '2024-11-02 00:00+00', '2024-03-29 00:00+00', '2024-02-28 00:00+00')
                ::timestamptz + below(144) * interval '30 minutes',
            rarely(pick('infinity', '-infinity'), (timestamp '1999-12-31' + below(9) * interval '7.5 hours')::text)
                ::timestamp,
            timestamptz '2024-03-09 00:00+00' + id / 2 * interval '10 minutes 0.25 seconds',
            pick('1 day', '24 hours', '1 month', '30 days', '-2 hours', '0')::interval,
            CASE WHEN random() > 0.05 THEN ROW('u' || below(9), below(20))::details END,
            jsonb_strip_nulls(jsonb_build_object('user', 'u' || below(9), 'n', below(6),
                                                 'x', pick('1', '1.0', '2')::numeric)),
            ARRAY[below(2), below(2)]
        FROM generate_series(1, $1) AS id$insert$, target) USING row_count, entities, share_of_first;
    -- Older rows lack an added column, and deleted ones stay on their pages.
    EXECUTE format('ALTER TABLE %1$s SET (autovacuum_enabled = off), DROP dropped, ADD added integer DEFAULT 5;
                    INSERT INTO %1$s (id, entity, added) SELECT %2$s + n, n %% 3, n FROM generate_series(1, 9) AS n;
                    DELETE FROM %1$s WHERE id %% 17 = 0;
                    CREATE TABLE %1$s_split (LIKE %1$s) PARTITION BY RANGE (id);
                    CREATE TABLE %1$s_early PARTITION OF %1$s_split FOR VALUES FROM (0) TO (100);
                    CREATE TABLE %1$s_late PARTITION OF %1$s_split FOR VALUES FROM (100) TO (MAXVALUE);
                    INSERT INTO %1$s_split SELECT * FROM %1$s ORDER BY id', target, row_count);
END
$$;

SET seed = 0.125;
CALL fill('small', 400, 25, 0.2);
CALL fill('skewed', 8000, 600, 0.6);

CREATE TABLE weights AS SELECT (n - 3)::smallint AS i2, n * n AS weight FROM generate_series(0, 5) AS n;

ANALYZE;
