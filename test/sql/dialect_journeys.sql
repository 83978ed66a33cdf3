-- In the dialect, freeform_table gets its column definition list by itself.
\set VERBOSITY terse
SET datestyle = ISO;
SET feature_ext.dialect = on;
CREATE TEMP TABLE log AS SELECT 1 AS person, timestamp '2024-01-01' AS ts, 'a' AS page;
SELECT create_connection('pg_temp.c'), add_event_dataset('c', 'log', 'person', 'ts'), create_dataview('pg_temp.v', 'c'),
       add_dimension('v', 'Page');

SELECT * FROM freeform_table('v');
SELECT * FROM feature_ext.freeform_table('v', NULL, ARRAY['Page'], metrics => '{events}'::text[]) WITH ORDINALITY;
SELECT t.n FROM freeform_table('v', dimensions => '{}', metrics => '{people}') AS t (n);
SELECT * FROM freeform_table('v', dimensions => '{Page}') AS t (p varchar(1), a int, b float8);
CREATE TEMP VIEW saved AS SELECT * FROM freeform_table('v', dimensions => '{Page}');
TABLE saved;
SELECT * FROM freeform_table('v', dimensions => ARRAY[initcap('page')]);
DROP VIEW saved, v, c;
