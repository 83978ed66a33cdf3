-- Submitting, waiting and canceling, as an ordinary role. test/clients has what needs several sessions.
CREATE ROLE regress_submitter LOGIN;
CREATE ROLE regress_group NOLOGIN;
CREATE SCHEMA AUTHORIZATION regress_submitter;
SET ROLE regress_submitter;
CREATE TABLE squares (n int, square int);

-- Notices depend on timing, and other messages have ids in them.
SET client_min_messages = error;
\set VERBOSITY sqlstate

-- Outside a transaction block, waiting commits the submission.
CALL feature_ext.wait_for_query(feature_ext.submit_query(
    'INSERT INTO squares SELECT n, n * n FROM generate_series(1, 3) AS n', name => 'fill'));
DO $$ BEGIN CALL feature_ext.wait_for_query(feature_ext.submit_query('TABLE squares', name => 'read')); END $$;
CALL feature_ext.wait_for_query(feature_ext.submit_query(
    'DELETE FROM squares; INSERT INTO squares VALUES (1 / 0)', name => 'undone'));
SELECT count(*) FROM squares;

-- Inside one it is refused.
BEGIN;
CALL feature_ext.wait_for_query(feature_ext.submit_query('SELECT 1', name => 'never'));
ROLLBACK;
DO $$
BEGIN
    CALL feature_ext.wait_for_query(feature_ext.submit_query('SELECT 1'));
EXCEPTION WHEN division_by_zero THEN
END $$;

BEGIN;
SELECT feature_ext.submit_query('DELETE FROM squares', name => 'canceled') AS job \gset
SELECT feature_ext.cancel_query(:'job') AS first, feature_ext.cancel_query(:'job') AS second;
CALL feature_ext.wait_for_query(:'job');
COMMIT;

-- A job can neither wait for a job nor outlive its own cancellation.
CALL feature_ext.wait_for_query(feature_ext.submit_query(
    format('CALL feature_ext.wait_for_query(%L)', :'job'), name => 'waits'));
CALL feature_ext.wait_for_query(feature_ext.submit_query(
    'DELETE FROM squares; SELECT feature_ext.cancel_query(id) FROM feature_ext.queries', name => 'cancels itself'));
SELECT count(*) FROM squares;

SELECT name, state, row_count, elapsed_ms >= 0 AS ran, errors -> 0 ->> 'code' AS code,
       errors -> 0 ->> 'message' AS message
FROM feature_ext.queries ORDER BY created_at;

-- Templates and blocks. What is sure to fail is refused at once.
SELECT feature_ext.create_template('add', '$$ BEGIN
    INSERT INTO squares VALUES ($n, $n * $n), (-$n, $n * $n);
    SELECT 1 / $n;
EXCEPTION WHEN OTHER THEN
    INSERT INTO squares VALUES ($n, NULL);
END $$') AS template \gset
CALL feature_ext.wait_for_query(feature_ext.submit_query(NULL, 'add', '{"n": 4}', 'by name'));
CALL feature_ext.wait_for_query(feature_ext.submit_query(NULL, :'template', '{"n": 0}', 'handled'));
CALL feature_ext.wait_for_query(feature_ext.submit_query('#add; #add', NULL, '{"n": 5}', 'included'));
SELECT feature_ext.submit_query(template => 'add');
SELECT feature_ext.submit_query(template => 'missing');
SELECT feature_ext.submit_query('SELEC 1');
SELECT feature_ext.schedule_template('add', '@yearly');
SELECT feature_ext.submit_query(template => 'add', parameters => '{"n": 1, "m": 2}');
SELECT feature_ext.submit_query('SELECT 1', parameters => '{"n": 1}');
SELECT feature_ext.schedule_template('add', '@yearly', '{"n": 1, "m": 2}');

SELECT feature_ext.schedule_template('add', 'manual', '{"n": 6}') AS schedule \gset
SELECT feature_ext.drop_template('add');
SELECT feature_ext.drop_schedule(:'schedule');
BEGIN;
SELECT feature_ext.submit_query(NULL, 'add', '{"n": 7}', 'dropped') AS job \gset
SELECT feature_ext.drop_template('add');
COMMIT;
CALL feature_ext.wait_for_query(:'job');

SELECT name, state, row_count, template_id = :'template' AS is_template, errors -> 0 ->> 'code' AS code,
       substring(errors -> 0 ->> 'context' FROM 'line[^\n]*') AS place
FROM feature_ext.queries WHERE parameters <> '{}' ORDER BY created_at;
SELECT * FROM squares WHERE n NOT BETWEEN 1 AND 3 ORDER BY n;

SELECT feature_ext.cancel_query(gen_random_uuid());
\set VERBOSITY default
SELECT feature_ext.cancel_query(NULL);
SELECT feature_ext.submit_query();
SELECT feature_ext.submit_query('SELECT 1', 'both');
SELECT feature_ext.submit_query('SELECT 1', parameters => '[]');
SELECT feature_ext.submit_query('SELECT 1', name => repeat('x', 1025));
SELECT feature_ext.submit_query(rpad('SELECT 1', 17000000));
BEGIN READ ONLY;
SELECT feature_ext.submit_query('SELECT 1');
ROLLBACK;
SET feature_ext.max_queued_jobs = 5;

RESET ROLE;
SET feature_ext.max_queued_jobs = 2;
SET ROLE regress_submitter;
SELECT feature_ext.submit_query('SELECT 1') FROM generate_series(1, 3);

SET ROLE regress_group;
SELECT feature_ext.submit_query('SELECT 1');
SELECT count(*) FROM feature_ext.queries;

RESET ROLE;
DELETE FROM feature_ext.stored_jobs;
DROP SCHEMA regress_submitter CASCADE;
DROP ROLE regress_submitter, regress_group;
