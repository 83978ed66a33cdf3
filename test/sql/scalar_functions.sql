-- randn and table_exists.

-- randn follows setseed, even after an odd number of calls.
SELECT setseed(0.5);
CREATE TEMP TABLE first_run AS SELECT id, randn() AS x FROM generate_series(1, 100001) AS id;
SELECT setseed(0.5);
CREATE TEMP TABLE second_run AS SELECT id, randn() AS x FROM generate_series(1, 100001) AS id;
SELECT count(*) AS same FROM first_run JOIN second_run USING (id, x);
SELECT count(DISTINCT x), abs(avg(x)) < 0.01 AS mean, abs(stddev(x) - 1) < 0.01 AS deviation,
       abs(avg((abs(x) > 1.96)::int) - 0.05) < 0.003 AS tails
FROM first_run;

CREATE SCHEMA "Regress Shown";
CREATE SCHEMA regress_hidden;
SET search_path = "Regress Shown", public;
CREATE TABLE plain (id serial PRIMARY KEY);
CREATE TABLE "MixedCase" (id int) PARTITION BY RANGE (id);
CREATE TABLE "a.b" ();
CREATE VIEW a_view AS SELECT 1;
CREATE MATERIALIZED VIEW a_materialized_view AS SELECT 1;
CREATE TYPE a_type AS (id int);
CREATE TABLE regress_hidden.elsewhere ();

-- All of these exist.
SELECT name
FROM unnest(ARRAY['plain', 'PLAIN', '"PLAIN"', ' plain ', 'mixedcase', '"MixedCase"', '"a.b"', 'a_view',
                  'a_materialized_view', 'first_run', 'pg_temp.first_run', 'pg_class', '"regress shown".plain',
                  'REGRESS_HIDDEN.Elsewhere', format('%I.regress_hidden.elsewhere', current_database())]) AS name
WHERE table_exists(name) IS NOT TRUE;

-- None of these does, and none is an error.
SELECT name
FROM unnest(ARRAY['missing', 'elsewhere', 'public.plain', 'missing.plain', 'plain_pkey', 'plain_id_seq', 'a_type',
                  'other_database.regress_hidden.elsewhere', 'a.b', 'a.b.c.d', '', '.', 'plain.', '"', '""',
                  'two words', 'plain; SELECT 1', '1259', repeat('x', 10000)]) AS name
WHERE table_exists(name) IS NOT FALSE;
SELECT table_exists(NULL) IS NULL AS null_name;

-- A schema that the user may not use shows nothing.
CREATE ROLE regress_outsider;
SET ROLE regress_outsider;
SELECT table_exists('regress_hidden.elsewhere') AS qualified, table_exists('plain') AS on_path;
RESET ROLE;

DROP ROLE regress_outsider;
SET client_min_messages = warning;
DROP SCHEMA "Regress Shown", regress_hidden CASCADE;

-- A long run of digits is counted once. Otherwise this would take hours.
SELECT feature_ext.read_time(repeat('1', 400000), repeat('dM', 200000));

-- An aggregate passes a domain on as it is.
CREATE TYPE pair AS (a int, b int);
CREATE DOMAIN field_number AS int;
CREATE DOMAIN field_name AS name;
CREATE AGGREGATE field_of(field_number, pair) (SFUNC = feature_ext.array_field, STYPE = pair[], INITCOND = '{"(1,2)"}');
CREATE AGGREGATE field_of(field_name, pair) (SFUNC = feature_ext.array_field, STYPE = pair[], INITCOND = '{"(1,2)"}');
SELECT field_of(1::field_number, NULL);
SELECT field_of('b'::field_name, NULL);
DROP TYPE pair, field_number, field_name CASCADE;
