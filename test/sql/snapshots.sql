-- Tracked tables: each kind of write, the reads, their errors, and expiry.
\set SHOW_CONTEXT never
\pset tuples_only on
\pset format unaligned
CREATE SCHEMA snapshots;
SET search_path = snapshots, public;
DELETE FROM feature_ext.counters WHERE sequence = 'feature_ext.snapshot_ids'::regclass;
SELECT setval('feature_ext.snapshot_ids', 99);

CREATE TABLE t (id serial PRIMARY KEY, v text);
INSERT INTO t (v) VALUES ('before');
SELECT feature_ext.track('t');
SELECT feature_ext.track('t');

-- One snapshot for each transaction that changed the table.
INSERT INTO t VALUES (DEFAULT, 'inserted');
SELECT lastval();
COPY t FROM STDIN;
3	copied
4	copied
\.
UPDATE t SET v = 'updated' WHERE id = 3;
DELETE FROM t WHERE id = 4;
DELETE FROM t WHERE false;
INSERT INTO t VALUES (1, 'conflict'), (5, 'new') ON CONFLICT (id) DO UPDATE SET v = excluded.v;
MERGE INTO t USING (VALUES (2), (3), (6)) AS s (n) ON id = n
WHEN MATCHED AND n = 2 THEN DELETE
WHEN MATCHED THEN UPDATE SET v = 'merged'
WHEN NOT MATCHED THEN INSERT VALUES (n, 'merged');
BEGIN;
INSERT INTO t VALUES (7, 'rolled back');
ROLLBACK;
BEGIN;
INSERT INTO t VALUES (7, 'replaced at once');
TRUNCATE t;
INSERT INTO t VALUES (8, 'replaced at once');
UPDATE t SET v = 'kept';
SAVEPOINT s;
INSERT INTO t VALUES (9, 'rolled back');
ROLLBACK TO s;
-- A transaction's own writes are in no snapshot yet.
SELECT string_agg(id::text, ' ' ORDER BY id) FROM snapshot_as_of(NULL::t, 'TAIL');
SET TRANSACTION READ ONLY;
COMMIT;

SELECT snapshot_generation, snapshot_id, parent_id, is_current_ancestor, is_current, output_record_count,
       output_byte_size > 0, made_current_at >= lag(made_current_at) OVER (ORDER BY snapshot_id)
FROM history_meta('t') ORDER BY 1;

-- history_meta is in schema feature_ext too, and a call is not ambiguous with both on the search path.
SET search_path = snapshots, feature_ext, public;
SELECT ARRAY(SELECT h::text FROM feature_ext.history_meta('t') AS h) = ARRAY(SELECT h::text FROM public.history_meta('t') AS h) AS same,
       (SELECT count(*) FROM history_meta('t')) AS snapshots;
SET search_path = snapshots, public;

SELECT snapshot_id,
       (SELECT string_agg(id || ' ' || v, ', ' ORDER BY id) FROM snapshot_as_of(NULL::t, snapshot_id))
FROM history_meta('t');

-- What each snapshot wrote, and what it replaced or deleted.
SELECT snapshot_id,
       (SELECT string_agg(id || ' ' || v, ', ' ORDER BY id) FROM snapshot_between(NULL::t, parent_id, snapshot_id)),
       (SELECT string_agg(id || ' ' || v, ', ' ORDER BY id)
        FROM feature_ext.removed_between(NULL::t, parent_id, snapshot_id))
FROM history_meta('t');

-- A version that came and went between the bounds is in neither.
SELECT id, v FROM snapshot_between(NULL::t, 102, 105) ORDER BY id;
SELECT id, v FROM feature_ext.removed_between(NULL::t, 102, 106);
SELECT id, v FROM snapshot_since(NULL::t, 101);
SELECT count(*) FROM snapshot_between(NULL::t, 108, 'TAIL');
SELECT count(*) FROM snapshot_as_of(NULL::t, 'HEAD');
SELECT count(*) FROM snapshot_between(NULL::t, ' head ', '103.0');
SELECT count(*) FROM snapshot_between(last => 103, after => 101, relation => NULL::t);

-- Calls that the planner cannot replace.
SELECT (snapshot_as_of(NULL::t, 101)).v;
SELECT v, ordinality FROM snapshot_between(NULL::t, 101, 102) WITH ORDINALITY;
CREATE FUNCTION values_at(id bigint) RETURNS SETOF text LANGUAGE sql STABLE
    AS 'SELECT v FROM snapshot_as_of(NULL::t, $1)';
SELECT values_at FROM values_at(101);

-- A cached plan follows new snapshots.
SET plan_cache_mode = force_generic_plan;
PREPARE newer(bigint) AS SELECT count(*) FROM snapshot_since(NULL::t, $1);
EXECUTE newer(108);
INSERT INTO t VALUES (10, 'last');
EXECUTE newer(108);
RESET plan_cache_mode;

CREATE TABLE plain (id int);
SELECT count(*) FROM snapshot_as_of(NULL::plain, 101);
SELECT count(*) FROM history_meta('plain');
SELECT count(*) FROM snapshot_as_of(1, 101);
SELECT count(*) FROM snapshot_as_of(NULL::t, 3);
SELECT count(*) FROM snapshot_as_of(NULL::t, 'latest');
SELECT count(*) FROM snapshot_as_of(NULL::t, NULL::bigint);
SELECT count(*) FROM snapshot_between(NULL::t, 103, 101);

-- Expiry keeps the newest snapshot, and erases the rows that no kept snapshot has.
SELECT history FROM feature_ext.tracked_tables WHERE relation = 't'::regclass \gset
SELECT feature_ext.expire_snapshots('t', '-1 day');
SELECT feature_ext.expire_snapshots('t', '1 day');
UPDATE feature_ext.snapshots SET committed_at = committed_at - interval '2 days' WHERE relation = 't'::regclass AND id < 106;
SELECT feature_ext.expire_snapshots('t', '1 day');
SELECT string_agg(id || ' ' || v, ', ' ORDER BY id, v) FROM :history;
SELECT snapshot_generation, snapshot_id, parent_id FROM history_meta('t');
SELECT string_agg(id || ' ' || v, ', ' ORDER BY id) FROM snapshot_as_of(NULL::t, 106);
SELECT count(*) FROM snapshot_as_of(NULL::t, 105);
SELECT count(*) FROM snapshot_between(NULL::t, 102, 106);
SET resolve_fallback_snapshot_on_failure = true;
SELECT id, v FROM snapshot_between(NULL::t, 102, 106) ORDER BY id;
SELECT count(*) FROM feature_ext.removed_between(NULL::t, 102, 106);
RESET resolve_fallback_snapshot_on_failure;
SELECT feature_ext.expire_snapshots('t', '0');
SELECT count(*) FROM :history;
SELECT id, v FROM snapshot_as_of(NULL::t, 'TAIL') ORDER BY id;

-- Loaders that know nothing of the stamp.
CREATE TABLE other (id int, v text);
SELECT feature_ext.track('other');
INSERT INTO other SELECT * FROM t;
WITH moved AS (DELETE FROM t WHERE id = 10 RETURNING *), kept AS (INSERT INTO other SELECT * FROM moved) SELECT;
CREATE TEMP TABLE staging (LIKE other);
COPY staging FROM STDIN;
11	staged
\.
INSERT INTO other SELECT * FROM staging;
INSERT INTO other SELECT * FROM jsonb_populate_record(NULL::other, '{"id": 12, "v": "json"}');
CREATE FUNCTION forward() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN INSERT INTO other VALUES (NEW.*); RETURN OLD; END';
CREATE TRIGGER forward BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION forward();
UPDATE t SET v = 'forwarded';
SELECT snapshot_generation, id, v
FROM history_meta('other'), snapshot_between(NULL::other, parent_id, snapshot_id) ORDER BY 1, 2;
COPY t TO STDOUT;

-- Nobody chooses a stamp, and no value that is meant for a later column is lost in it.
COPY other (id, _snapshot_stamp) FROM STDIN WHERE id > 0;
1	1
\.
ALTER TABLE other ADD amount int, ADD discount int;
-- The bodies of DO keep PostgreSQL's meaning, whatever the dialect.
\set VERBOSITY terse
DO $$ BEGIN INSERT INTO other VALUES (13, 'x', 5); END $$;
DO $$ BEGIN INSERT INTO other VALUES (13, 'x', NULL, 5), (14, 'x', NULL, 5); END $$;
DO $$ BEGIN INSERT INTO other VALUES (13, 'x', DEFAULT, 5); END $$;
DO $$ BEGIN EXECUTE 'PREPARE bound AS INSERT INTO other VALUES ($1, $2, $3)'; END $$;
EXECUTE bound(13, 'x', 5);
\set VERBOSITY default
INSERT INTO other VALUES (13, 'x');
SELECT count(*) FROM t NATURAL JOIN other;

-- Values that are stored out of line.
CREATE TABLE wide (body text);
ALTER TABLE wide ALTER body SET STORAGE external;
INSERT INTO wide VALUES (repeat('a', 20000)), (repeat('b', 20000));
SELECT feature_ext.track('wide');
SELECT max(snapshot_id) AS loaded FROM history_meta('wide') \gset
DELETE FROM wide WHERE body LIKE 'a%';
TRUNCATE wide;
VACUUM FULL wide;
SELECT left(body, 1), length(body) FROM snapshot_as_of(NULL::wide, :loaded) ORDER BY 1;

-- One that is compressed stays so in the history.
CREATE TABLE packed (hits int, body text);
INSERT INTO packed VALUES (0, repeat('ab', 500000));
SELECT feature_ext.track('packed');
UPDATE packed SET hits = 1;
SELECT history FROM feature_ext.tracked_tables WHERE relation = 'packed'::regclass \gset packed_
SELECT length(body), pg_column_size(body) < 20000 FROM :packed_history;

-- A small slice comes from the index; all of a table can be read in parallel; both feed FeatureWindow.
CREATE TABLE big (who int, n int);
INSERT INTO big SELECT n % 100, n FROM generate_series(1, 40000) AS n;
SELECT feature_ext.track('big');
SELECT max(snapshot_id) AS loaded FROM history_meta('big') \gset
INSERT INTO big SELECT n % 100, n FROM generate_series(1, 400) AS n;
CREATE FUNCTION plan_has(query text, VARIADIC nodes text[]) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE plan text;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT yaml) ' || query INTO plan;
    RETURN plan ~ ALL (nodes);
END $$;
\set running 'SELECT sum(c) FROM (SELECT count(*) OVER (PARTITION BY who ORDER BY n) AS c FROM '
SELECT plan_has(:'running' || format('snapshot_since(NULL::big, %s)) s', :loaded), 'Bitmap Index', 'FeatureWindow');
:running snapshot_since(NULL::big, :loaded)) s;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
DELETE FROM big WHERE n = 1;
SELECT plan_has('SELECT count(*) FROM snapshot_as_of(NULL::big, ''TAIL'')', 'Gather');
SELECT count(*) FROM snapshot_as_of(NULL::big, 'TAIL');
:running snapshot_as_of(NULL::big, :loaded)) s;

-- The size of a large write is close to the true 40 bytes a row.
INSERT INTO big SELECT 1, n FROM generate_series(1, 3000) AS n;
SELECT output_record_count, round(output_byte_size, -3) FROM history_meta('big') WHERE is_current;

-- untrack gives the table its old shape, and nothing of a dropped table stays.
SELECT feature_ext.untrack('t');
SELECT feature_ext.untrack('t');
SELECT * FROM t;
SELECT to_regclass(:'history') IS NULL;
SET client_min_messages = warning;
DROP SCHEMA snapshots CASCADE;
SELECT count(*) FROM (SELECT relation FROM feature_ext.tracked_tables UNION ALL
                      SELECT relation FROM feature_ext.snapshots UNION ALL
                      SELECT relation FROM feature_ext.unsealed_commits) AS kept
WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = relation);
SELECT count(*) FROM pg_class WHERE relname ~ '^(other|wide|big)_history';
