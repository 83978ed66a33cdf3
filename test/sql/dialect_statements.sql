-- The dialect inside other statements, and its entry points.
\pset format unaligned
\set QUIET off
CREATE SCHEMA statements;
SET search_path = statements, public;
CREATE TYPE tenant AS (user_id text);
CREATE TABLE events (n int, _acme tenant);
INSERT INTO events VALUES (1, ROW('a')), (2, ROW('a')), (3, ROW('b'));

-- With the dialect off.
SELECT * FROM feature_ext.query($q$ SELECT _acme.user_id AS userId, n FROM events WHERE n == 3; $q$);
SELECT feature_ext.query('SELECT ''é'' AS `x`');
SELECT * FROM feature_ext.query($q$ SELECT 'é' == 'é', nothing FROM (SELECT) $q$);
SELECT * FROM feature_ext.query('SELECT ''a'', nothing');
SELECT * FROM feature_ext.query($q$ CREATE TABLE made (a string DEFAULT 'x') $q$);
SELECT * FROM feature_ext.query('CREATE TABLE `bad` (a string DEFAULT ''x'', b nothing)');
SELECT * FROM feature_ext.query('SELECT 1 == 1'::text);
SELECT * FROM feature_ext.query('SELECT 1; SELECT 2');
\set VERBOSITY terse
SELECT * FROM feature_ext.query('SELECT 1') WHERE true;
CREATE TABLE outside AS SELECT * FROM feature_ext.query('DROP TABLE events');
SELECT feature_ext.execute('INSERT INTO made SELECT _acme.user_id FROM events; SELECT 1; DELETE FROM `made` WHERE a == ''a''');
TABLE made;
SELECT feature_ext.execute('DROP TABLE made; SELECT (');
SELECT feature_ext.execute('COMMIT');
SELECT * FROM feature_ext.query('BEGIN') \; SELECT * FROM feature_ext.query('ROLLBACK');
SELECT feature_ext.translate('DROP TABLE made');
\set VERBOSITY default
SELECT feature_ext.translate('SELECT n FROM events WHERE _acme.user_id == $1');
DO $$
DECLARE wanted text := 'b'; found_n int;
BEGIN
    SELECT * INTO found_n FROM feature_ext.query('SELECT n FROM events WHERE _acme.user_id == wanted');
    RAISE NOTICE '%', found_n;
END $$;

SET feature_ext.dialect = adobe;
SELECT * FROM feature_ext.query($q$ SELECT 7 / 2 $q$);
SELECT * FROM feature_ext.query($q$ SELECT 1 == nothing $q$);
SELECT * FROM feature_ext.query($q$ CREATE VIEW nested AS SELECT 1 / 2 AS `h` $q$);
CREATE VIEW latest AS
SELECT * EXCEPT (_acme), _acme.user_id AS userId, n / 2 AS half, count(DISTINCT n) OVER () AS kinds FROM events
QUALIFY row_number() OVER (PARTITION BY _acme.user_id ORDER BY n DESC) = 1;
CREATE TABLE copied AS SELECT _acme.user_id AS userId FROM events QUALIFY n = max(n) OVER ();
CREATE TABLE IF NOT EXISTS copied AS SELECT 1;
CREATE MATERIALIZED VIEW kept AS SELECT _acme.user_id AS userId FROM events QUALIFY n = max(n) OVER ();
SELECT _acme.user_id AS userId INTO selected FROM events;
COPY (SELECT _acme.user_id AS userId, n / 2 FROM events) TO STDOUT (HEADER);
PREPARE half (string) AS SELECT n / $2 AS half FROM events WHERE _acme.user_id = $1;
PREPARE add AS INSERT INTO copied (userid) SELECT _acme.user_id FROM events WHERE n = $1;
EXECUTE add(1);
BEGIN;
DECLARE rows CURSOR FOR SELECT n / 2 AS halfOf FROM events QUALIFY n > min(n) OVER () ORDER BY n;
FETCH 2 FROM rows;
COMMIT;
EXPLAIN (COSTS OFF) SELECT n FROM events WHERE _acme.user_id == 'a';
CREATE VIEW bad AS SELECT `n`, nothing FROM events;
CREATE TABLE `bad` (a string, b nothing);
-- Nothing runs if a later statement has a syntax error, and positions count from the message's start.
DROP TABLE selected \; COMMIT \; SELECT `n` FROM events WHERE;
SELECT count(*) FROM selected \; SELECT `nothing`;
CREATE INDEX ON `p.statements.selected` (userid);
TRUNCATE `statements.selected`;
DROP TABLE `statements.selected`, `p.statements.made`;

-- What was made keeps its meaning, also when it is planned again.
RESET feature_ext.dialect;
ALTER TABLE events ADD extra int;
EXECUTE half('b', 2);
SELECT * FROM latest ORDER BY n;
REFRESH MATERIALIZED VIEW kept;
TABLE kept;
TABLE copied;
DO $$ BEGIN EXECUTE 'CREATE VIEW restored AS ' || pg_get_viewdef('latest'); END $$;
SELECT * FROM restored ORDER BY n;

-- Line ends, a byte order mark, size and depth.
SELECT feature_ext.translate(convert_from('\xefbbbf', 'UTF8') || E'SELECT `n` -- note\r\nFROM events\r\nQUALIFY true -- end') =
       feature_ext.translate('SELECT n FROM events QUALIFY true') AS same;
SELECT feature_ext.execute('SELECT ARRAY[' || repeat('(SELECT * FROM (SELECT `n` FROM events) LIMIT 1), ', 1100) || '0]');
SELECT feature_ext.translate('WITH c0 AS (SELECT)' || string_agg(format(', c%s AS (SELECT * FROM c%s a, c%2$s b)', i, i - 1), '') ||
                             ' SELECT FROM c60 CROSS JOIN events a JOIN events b USING (n)') <> '' AS in_time
FROM generate_series(1, 60) AS i;
\set VERBOSITY sqlstate
SELECT feature_ext.translate('SELECT ' || repeat('(', 1001) || '1 == 1' || repeat(')', 1001));

SET client_min_messages = warning;
DROP SCHEMA statements CASCADE;
