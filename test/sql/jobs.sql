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
