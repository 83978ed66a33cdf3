-- SNAPSHOT SINCE LAST RUN, as an ordinary role. test/clients has what needs several sessions.
\pset format unaligned
\pset tuples_only on
CREATE ROLE regress_reader;
CREATE SCHEMA work AUTHORIZATION regress_reader;
SET search_path = work, public, feature_ext;
SET ROLE regress_reader;
CREATE TABLE events (n int);
CREATE TABLE others (n int);
CREATE TABLE output (n int);
INSERT INTO events VALUES (1), (2);
SELECT track('events'), track('others');
CREATE PROCEDURE save(name text, sql text) LANGUAGE sql AS 'SELECT create_template(name, sql)';
CREATE FUNCTION run(name text, parameters jsonb = '{}') RETURNS int[] LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM output;
    CALL run_template(name, parameters);
    RETURN ARRAY(SELECT n FROM output ORDER BY n);
END $$;

-- Each row once, for each template and table.
CALL save('new', 'SELECT * FROM events SNAPSHOT SINCE LAST RUN');
CALL save('copy', 'INSERT INTO output #new');
CALL save('both', 'INSERT INTO output SELECT e.n FROM events e snapshot since last run
                   UNION ALL SELECT o.n FROM others SNAPSHOT SINCE LAST RUN o');
SELECT run('copy');
SELECT run('copy');
INSERT INTO events VALUES (3);
INSERT INTO others VALUES (30);
SELECT run('copy'), run('both');
UPDATE events SET n = 4 WHERE n = 1;
DELETE FROM events WHERE n = 2;
SELECT run('copy'), run('both');
SELECT name, relation, is_current
FROM template_marks JOIN history_meta('events') USING (snapshot_id) ORDER BY name;
SELECT forget_last_run('copy');
SELECT run('copy');

-- The mark is undone with the output, and a row that is not yet committed is left for the next run.
INSERT INTO events VALUES (5);
BEGIN;
SELECT run('copy');
ROLLBACK;
BEGIN;
INSERT INTO events VALUES (6);
SELECT run('copy');
SELECT run('copy');
COMMIT;
SELECT run('copy');

-- A failure moves no mark, whatever its handler reads.
CALL save('handled', '$$ BEGIN
    INSERT INTO output SELECT n / $by FROM events SNAPSHOT SINCE LAST RUN;
EXCEPTION WHEN OTHER THEN
    INSERT INTO output SELECT -count(*) FROM events SNAPSHOT SINCE LAST RUN;
END $$');
SELECT run('handled', '{"by": 0}');
SELECT run('handled', '{"by": 1}');
CALL save('half done', 'INSERT INTO output #new; BEGIN SELECT 1 / $by; EXCEPTION WHEN OTHER THEN END');
\set VERBOSITY terse
SELECT run('half done', '{"by": 0}');
SELECT run('half done', '{"by": 1}');

-- SET and IF move a mark, unless the statement that they guard is skipped.
CALL save('count', 'BEGIN SET @n = SELECT count(*) FROM (#new); INSERT INTO output VALUES (@n); END');
SELECT run('count'), run('count');
CALL save('batch', 'BEGIN IF (SELECT count(*) FROM (#new)) >= 5 THEN #copy; ELSE INSERT INTO output VALUES (0);
                    END IF; END');
SELECT run('batch');
INSERT INTO events VALUES (7);
SELECT run('batch'), run('batch');

-- No window may see the slice, however its rows get there.
\set VERBOSITY default
CALL save('window', 'INSERT INTO output SELECT count(*) OVER (ORDER BY n) FROM events SNAPSHOT SINCE LAST RUN');
CALL run_template('window');
CREATE FUNCTION try(sql text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN run(create_template(md5(sql), sql)::text);
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE;
END $$;
SELECT try(sql), sql FROM unnest(ARRAY[
    'SELECT rank() OVER (ORDER BY n) FROM (#new)',
    'SELECT * FROM (#new) QUALIFY rank() OVER (ORDER BY n) = 1',
    'WITH new AS (#new) SELECT (SELECT max(r) FROM (SELECT rank() OVER () AS r FROM new))',
    'SELECT rank() OVER () FROM (#new UNION ALL TABLE others)',
    'SELECT rank() OVER () FROM others JOIN events SNAPSHOT SINCE LAST RUN USING (n)',
    'SELECT sum(n) OVER (UNION events SNAPSHOT SINCE LAST RUN ORDER BY n ROWS 1 PRECEDING) FROM others',
    'CREATE TABLE ranked AS SELECT rank() OVER () FROM (#new)',
    'INSERT INTO output SELECT sum(n) OVER (ORDER BY n) FROM events WHERE n IN (#new)',
    'INSERT INTO output SELECT r FROM (#new) JOIN (SELECT n, rank() OVER (ORDER BY n) AS r FROM events) USING (n)',
    'INSERT INTO output SELECT o.n FROM (#new) e LAST JOIN others o ORDER BY o.n ON o.n > e.n',
    'CREATE TABLE kept AS #new; INSERT INTO output TABLE kept',
    'CREATE TABLE IF NOT EXISTS kept AS #new; CREATE TABLE shape AS #new WITH NO DATA',
    'CREATE VIEW kept_view AS #new',
    'CREATE MATERIALIZED VIEW kept_view AS #new',
    'PREPARE later AS #new',
    'EXPLAIN ANALYZE #copy',
    'SELECT * FROM output SNAPSHOT SINCE LAST RUN']) AS sql;
SELECT count(*) FROM template_marks JOIN templates ON id = template_id WHERE sql LIKE '%NO DATA';
SELECT * FROM feature_ext.query('SELECT * FROM events SNAPSHOT SINCE LAST RUN');

-- A mark's own snapshot may expire, but no later one.
SELECT run('copy');
INSERT INTO events VALUES (8);
SELECT expire_snapshots('events', '0 s') > 0;
SELECT run('copy');
INSERT INTO events VALUES (9);
INSERT INTO events VALUES (10);
SELECT expire_snapshots('events', '0 s') > 0;
SET resolve_fallback_snapshot_on_failure = true;
CALL run_template('copy');
\set VERBOSITY sqlstate
RESET resolve_fallback_snapshot_on_failure;
SELECT forget_last_run('copy');
SELECT run('copy');
SELECT untrack('events'), track('events');
SELECT run('copy');
SELECT forget_last_run('copy');

-- The clause needs the right to read, and obeys row security.
RESET ROLE;
ALTER TABLE events OWNER TO CURRENT_USER, ENABLE ROW LEVEL SECURITY;
CREATE POLICY odd ON events USING (n % 2 = 1);
SET ROLE regress_reader;
SELECT run('copy');
RESET ROLE;
GRANT SELECT ON events TO regress_reader;
SET ROLE regress_reader;
SELECT run('copy');

SELECT count(drop_template(name)) > 0 FROM templates;
RESET ROLE;
SELECT count(*) FROM stored_marks;
SET client_min_messages = warning;
DROP SCHEMA work CASCADE;
DROP ROLE regress_reader;
