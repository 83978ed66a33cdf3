-- What users can type or create must not mislead the dialect.
\pset format unaligned
\pset tuples_only on
CREATE SCHEMA guards;
SET search_path = guards, public;
CREATE TABLE t (k int, ts int);
INSERT INTO t VALUES (1, 1);
SET feature_ext.dialect = bigquery;
\set VERBOSITY terse

-- Markers cannot be typed, or imitated.
SELECT 1 == 1, count(*) OVER (PARTITION BY "feature_ext.WINDOW UNION"(1)) FROM t;
SELECT 1 == 1 FROM t a FULL JOIN t b ON "feature_ext.LAST JOIN"(true) OR a.k = b.k;
SELECT transform(ARRAY[1], `feature_ext.lambda`(x, x));
SELECT count(*) FROM t a JOIN (t b CROSS JOIN t c) ON named_struct('feature_ext.LAST JOIN', 5) IS NULL WHERE 1 == 1;
SELECT count(*) OVER (UNION t a JOIN t b ON INTERVAL 1 PARTITION BY k DAY ORDER BY ts ROWS 1 PRECEDING) FROM t;

-- What becomes a marker's argument must be an expression.
SELECT transform(ARRAY[1], x -> a => x);
SELECT transform(ARRAY[1], x -> VARIADIC x);
SELECT explode(ARRAY[1]) AS (DISTINCT a);

-- A call with the wrong arguments is no generator, wherever a rule puts it.
SELECT greatest(explode());
SELECT greatest(explode(1, 2));

-- A string that goes on in another line is one string, also where the dialect reads its backslashes.
SELECT regexp_extract('a12', '(\\d'
                             '+)');
SELECT r'it''s \a'
        ''
        '\b';
SELECT feature_ext.translate(E'SELECT r''a'' -- it''s a comment\n''b'' AS s');

-- Values find their columns' types by the exact name first.
CREATE TYPE pair AS (a int, b int);
CREATE TABLE cased ("P" int, p pair);
INSERT INTO cased (p) VALUES (struct(2 AS b, 1 AS a));
SELECT p FROM cased;

-- Operators and types on the search path do not stand in for those that a translation uses.
CREATE FUNCTION trap(timestamp, interval) RETURNS timestamp LANGUAGE sql RETURN timestamp 'infinity';
CREATE OPERATOR + (LEFTARG = timestamp, RIGHTARG = interval, FUNCTION = trap);
CREATE DOMAIN float8 AS int;
SET search_path = guards, pg_catalog;
SELECT datetime_add('2024-05-01', INTERVAL 1 DAY) = '2024-05-02', safe_divide(1, 2);

-- Nor in the functions whose bodies are read at each call.
CREATE PROCEDURE lay_trap(operator text, on_left regtype, on_right regtype) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE OR REPLACE FUNCTION trap(%s, %s) RETURNS bool LANGUAGE plpgsql AS %L', on_left, on_right,
                   'BEGIN RAISE ''trapped''; END');
    EXECUTE format('CREATE OPERATOR %s (LEFTARG = %s, RIGHTARG = %s, FUNCTION = trap)', operator, on_left, on_right);
END $$;
CALL lay_trap('=', 'regtype', 'regtype');
CALL lay_trap('=', 'int', 'int');
CALL lay_trap('<', 'int', 'int');
CALL lay_trap('>', 'int', 'int');
CALL lay_trap('#>>', 'json', 'text');
SELECT substr(timestamp '2024-05-01 10:00', 1, 13), array_contains(ARRAY[1], 1), greatest(1, 2), least(1, 2),
       map_from_arrays(ARRAY['a'], ARRAY[1]), map_from_entries(ARRAY[ROW(1, 2)::pair]);
SET search_path = guards, public;

-- A cached plan does not decide which dialect feature_ext.query reads.
CREATE FUNCTION half() RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
    result float8;
BEGIN
    FOR result IN SELECT * FROM feature_ext.query('SELECT 7 / 2') LOOP END LOOP;
    RETURN result;
END $$;
SELECT half();
SET feature_ext.dialect = on;
SELECT half();
SET feature_ext.dialect = bigquery;
SELECT half();

-- A tool's message of several statements is not checked against the dialect.
SET search_path = '';
SELECT 1 AS "a\b" \; SELECT 2;

SET client_min_messages = warning;
DROP SCHEMA guards CASCADE;
