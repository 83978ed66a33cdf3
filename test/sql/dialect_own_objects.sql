-- The dialect finds the extension's procedures and views, where PostgreSQL would find nothing.
\pset format unaligned
\pset tuples_only on
\set VERBOSITY terse
CREATE SCHEMA own_objects;
SET search_path = own_objects, public;
CREATE TABLE runs (n int);
SELECT feature_ext.create_template('own_objects', 'INSERT INTO runs VALUES ($n)') IS NOT NULL;
CALL run_template('own_objects', '{"n": 1}');
SELECT name FROM templates;

SET feature_ext.dialect = on;
CALL run_template('own_objects', '{"n": 2}');
CALL run_template(parameters => '{"n": 3}', template => 'own_objects');
SELECT feature_ext.execute($$CALL run_template('own_objects', '{"n": 4}')$$);
CALL run_template('own_objects', missing);
TABLE runs;
SELECT templates.name FROM templates LEFT JOIN derived_datasets USING (name) WHERE name = 'own_objects';

-- Each procedure that users call must be named in may_need_dialect, and so gets as far as its arguments.
SELECT format('CALL %I(%s)', proname, 'NULL, NULL') FROM pg_proc
WHERE prokind = 'p' AND pronamespace = 'feature_ext'::regnamespace AND proname NOT IN ('deploy', 'drop_deployment')
ORDER BY proname \gexec

-- Its views can be filtered by the name of a schema, a role or a table. Other columns keep their meaning.
CREATE TABLE visits (who int, ts timestamp, schema text);
CREATE INDEX ON visits (who, ts);
SELECT create_feature_view('seen', 'SELECT count(*) OVER (PARTITION BY who ORDER BY ts) AS n FROM visits');
SELECT name FROM feature_views WHERE schema = 'own_objects' AND NOT owner = 'pg_monitor';
SELECT v.name FROM feature_ext.feature_views AS v LEFT JOIN visits ON true
WHERE v.relation = 'seen' AND v.schema <> 'public' OR visits.schema = 'no such schema';
SELECT name FROM feature_views WHERE 'own_objects' = schema AND schema IN ('public', 'own_objects') AND owner NOT IN ('pg_monitor');
SELECT v.name FROM feature_views v JOIN (SELECT 1) a ON v.schema = 'own_objects' JOIN (SELECT 1) b ON v.relation IN ('seen');
SELECT name FROM feature_views WHERE struct(name AS schema).schema = 'seen';
SELECT name FROM feature_views WHERE schema = '0';
SELECT name FROM feature_views WHERE schema = 'absent';
WITH feature_views AS (SELECT 'absent' AS schema) SELECT schema FROM feature_views WHERE schema = 'absent';
SELECT drop_feature_view('seen');

-- Its tables are not found, and its views only for reading.
SELECT * FROM stored_templates;
DELETE FROM templates;
DROP VIEW templates;

-- The user's own objects win.
WITH templates AS (SELECT 'query' AS name) SELECT name FROM templates;
CREATE TABLE "Templates" AS SELECT 'table' AS name;
SELECT name FROM templates;
CREATE PROCEDURE run_template(INOUT name text) LANGUAGE plpgsql AS $$ BEGIN COMMIT; name := upper(name); END $$;
CALL run_template('mine');

RESET feature_ext.dialect;
SELECT feature_ext.drop_template('own_objects');
SET client_min_messages = warning;
DROP SCHEMA own_objects CASCADE;
