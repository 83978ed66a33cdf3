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

-- Other values would never get the rows that the last run left out. A number may come as a string.
CREATE TABLE numbers AS SELECT generate_series(1, 4) AS n;
SELECT track('numbers');
SELECT create_template('rest', 'INSERT INTO output SELECT n * $times FROM numbers SNAPSHOT SINCE LAST RUN
                                WHERE n % 2 = $rest', '{"times": 1}') \gset
SELECT run('rest', '{"rest": 0}'), run('rest', '{"rest": "0"}');
CALL run_template('rest', '{"rest": 1}');
\set VERBOSITY terse
SELECT run('rest', '{"rest": null}');

-- With a mark for each value, the old mark stays with its own.
SELECT set_template_marks('rest', per => '{rest}');
INSERT INTO numbers VALUES (5), (6);
SELECT run('rest', '{"rest": 1}'), run('rest', '{"rest": 0}'), run('rest', '{"rest": 1}');
SELECT run('rest', '{"rest": 1, "times": 10}');
SELECT set_template_marks('rest', per => '{rest}', ignoring => '{times}');
INSERT INTO numbers VALUES (7);
SELECT run('rest', '{"rest": 1, "times": 10}');
SELECT parameters FROM template_marks WHERE name = 'rest' ORDER BY 1;
SELECT set_template_marks('rest');
SELECT set_template_marks('rest', per => '{rest,times}');
SELECT set_template_marks('rest', per => '{rest}', ignoring => '{rest}');
SELECT forget_last_run('rest', '{"rest": 2}');
SELECT forget_last_run('rest', '{"rest": 0}');
SELECT run('rest', '{"rest": 0}'), run('rest', '{"rest": 1}');
SELECT forget_last_run('rest'), set_template_marks('rest', per => '{rets}');
SELECT run('rest', '{"rest": 0}');

-- A mark without values, as version 0.1.0 stored it, takes those of the next run.
SELECT set_template_marks('rest'), run('rest', '{"rest": 0}');
RESET ROLE;
UPDATE stored_marks SET parameters = NULL WHERE relation = 'numbers'::regclass;
SET ROLE regress_reader;
SELECT set_template_marks('rest', per => '{rest}');
INSERT INTO numbers VALUES (8);
SELECT run('rest', '{"rest": 0}');
SELECT run('rest', '{"rest": 1}');

-- Parameters can stand for the bounds of the new rows. A window then sees each range by itself.
\set range '{"from": {"last_run": "numbers"}, "to": {"this_run": "work.numbers"}}'
CALL save('train', $sql$ $$ BEGIN
    SET @existed = SELECT table_exists('training');
    CREATE TABLE IF NOT EXISTS training AS
    SELECT n, 100 / (n - 11) AS x, count(*) OVER () AS batch FROM numbers SNAPSHOT BETWEEN $from AND $to;
    INSERT INTO training
    SELECT * FROM (SELECT n, 100 / (n - 11), count(*) OVER () FROM numbers SNAPSHOT BETWEEN $from AND $to)
    WHERE @existed = 't';
EXCEPTION WHEN OTHER THEN SELECT 'ERROR';
END $$ $sql$);
SET client_min_messages = warning;
CALL run_template('train', :'range');
CALL run_template('train', :'range');
INSERT INTO numbers VALUES (9), (10);
CALL run_template('train', :'range');
INSERT INTO numbers VALUES (11), (12);
CALL run_template('train', :'range');
DELETE FROM numbers WHERE n = 11;
CALL run_template('train', :'range');
RESET client_min_messages;
SELECT batch, array_agg(n ORDER BY n) FROM training GROUP BY 1 ORDER BY 2;

-- The bounds may go through variables or to a procedure, and a skipped statement gets its rows later.
CALL save('gather', 'BEGIN SET @a = $from; SET @b = $to; IF (SELECT max(n) FROM numbers) > 12 THEN
                     INSERT INTO output SELECT count(*) FROM snapshot_between(NULL::numbers, @A, @b); END IF; END');
SELECT run('gather', :'range');
INSERT INTO numbers VALUES (13);
SELECT run('gather', :'range'), run('gather', :'range');
CREATE PROCEDURE count_between(after text, last text) LANGUAGE sql
    AS 'INSERT INTO output SELECT count(*) FROM snapshot_between(NULL::numbers, after, last)';
SELECT create_template('call', 'CALL count_between($from, $to)', :'range') \gset
SELECT run('call'), run('call'), run('call', '{"from": "HEAD", "to": "TAIL"}');
SELECT run('call', '{"to": "TAIL"}');
SELECT run('call', '{"to": {"this_run": "output"}}');
SELECT run('call', '{"to": {"next_run": "numbers"}}');
RESET ROLE;
SELECT submit_query('SELECT $from, $to', parameters => :'range');
SET ROLE regress_reader;
\set VERBOSITY default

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
