-- When a refresh is incremental, and why it is not. test_datasets_random.py tries many kinds of query.
CREATE SCHEMA datasets;
SET search_path = datasets, public, feature_ext;
\pset null (null)
\pset footer off
CREATE TABLE events (uid int, ts int, amount int, note text);
INSERT INTO events SELECT n % 100, n, 1 FROM generate_series(1, 400) AS n;
CREATE FUNCTION weight(amount int) RETURNS int IMMUTABLE LANGUAGE sql RETURN amount;
CREATE VIEW weighed AS SELECT uid, weight(amount) FROM events;
CREATE FUNCTION refresh(dataset text = 'totals', in_full boolean = false)
RETURNS TABLE (mode text, row_count bigint, changed_entities bigint, full_reason text) LANGUAGE sql AS $$
    SELECT FROM refresh_derived_dataset(dataset, in_full);
    SELECT mode, row_count, changed_entities, full_reason FROM derived_imports ORDER BY import_id DESC LIMIT 1
$$;
\pset tuples_only on

SELECT create_derived_dataset('totals', 'SELECT uid, sum(weight), random() AS draw FROM weighed GROUP BY 1', '{uid}') \gset
SELECT * FROM refresh();
SELECT track('events') \gset
SELECT * FROM refresh();
SELECT * FROM refresh();

-- Only the entities that changed are written, and the others keep their draws.
CREATE TABLE earlier AS TABLE totals;
INSERT INTO events VALUES (1, 0, 10), (200, 0, 10);
UPDATE events SET uid = 3 WHERE ts = 2;
DELETE FROM events WHERE uid = 4;
SELECT * FROM refresh();
SELECT uid, earlier.sum, totals.sum FROM earlier FULL JOIN totals USING (uid)
WHERE earlier.draw IS DISTINCT FROM totals.draw ORDER BY uid;
SELECT * FROM refresh(in_full => true);
SELECT count(DISTINCT bytes) FROM (SELECT bytes FROM derived_imports ORDER BY import_id DESC LIMIT 2) AS both_ways;

-- The recorded snapshot gives the rows again.
SELECT snapshots ->> 'datasets.events' AS snapshot FROM derived_imports ORDER BY import_id DESC LIMIT 1 \gset
UPDATE events SET amount = 2 WHERE uid < 60;
SELECT count(*) FROM (SELECT uid, sum(amount) FROM snapshot_as_of(NULL::events, :snapshot) GROUP BY 1
                      INTERSECT SELECT uid, sum FROM totals) AS same;
SELECT * FROM refresh();

-- A failed import does not lose the changes that it read.
INSERT INTO events VALUES (NULL, 0, 1), (5, 0, 100);
\set VERBOSITY sqlstate
SELECT * FROM refresh();
\set VERBOSITY default
DELETE FROM events WHERE uid IS NULL;
SELECT * FROM refresh();
SELECT sum FROM totals WHERE uid = 5;

-- Rows that are in no snapshot may vanish without a trace.
BEGIN;
INSERT INTO events VALUES (300, 0, 1);
SELECT * FROM refresh();
DELETE FROM events WHERE uid = 300;
COMMIT;
SELECT * FROM refresh();

-- All else that makes old rows out of date.
CREATE OR REPLACE FUNCTION weight(amount int) RETURNS int IMMUTABLE LANGUAGE sql RETURN 2 * amount;
SELECT * FROM refresh();
CREATE OR REPLACE VIEW weighed AS SELECT uid, weight(ts) FROM events;
SELECT * FROM refresh();
SELECT alter_derived_dataset('totals', time_zone => 'Asia/Tokyo') \gset
SELECT * FROM refresh();
INSERT INTO events VALUES (1, 0, 1);
SELECT expire_snapshots('events', '0') \gset
SELECT * FROM refresh();
SELECT untrack('events'), track('events') \gset
SELECT * FROM refresh();
ALTER TABLE totals SET UNLOGGED;
SELECT * FROM refresh();
ALTER TABLE totals SET LOGGED;
SELECT * FROM refresh();

-- Rows that were changed past the guard are put right.
\set VERBOSITY sqlstate
SET session_replication_role = replica;
DELETE FROM totals;
RESET session_replication_role;
\set VERBOSITY default
ALTER TABLE totals DISABLE TRIGGER feature_ext_guard;
DELETE FROM totals WHERE uid = 1;
ALTER TABLE totals ENABLE ALWAYS TRIGGER feature_ext_guard;
SELECT * FROM refresh();
ALTER TABLE totals DISABLE TRIGGER feature_ext_guard;
SELECT * FROM refresh();
ALTER TABLE totals ENABLE ALWAYS TRIGGER feature_ext_guard;
CREATE TABLE parent (uid int);
ALTER TABLE totals INHERIT parent;
SELECT * FROM refresh();
DELETE FROM parent;
ALTER TABLE totals NO INHERIT parent;
SELECT * FROM refresh();
ALTER TABLE totals ALTER sum TYPE bigint USING 0;
SELECT * FROM refresh();
ALTER TABLE totals DROP draw, ADD draw float8;
SELECT * FROM refresh();
SELECT count(*), count(draw), max(sum) > 0 FROM totals;

-- Definitions that the query reaches without naming them.
CREATE TYPE grade AS ENUM ('low');
CREATE TYPE mark AS (points int, grades grade[]);
CREATE TABLE labels (label text);
INSERT INTO labels VALUES ('a');
SELECT track('labels') \gset
CREATE FUNCTION inner_step() RETURNS int IMMUTABLE LANGUAGE sql RETURN 1;
CREATE FUNCTION outer_step() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN inner_step(); END';
CREATE VIEW described AS
SELECT uid, to_jsonb(ROW(outer_step(), '{low}')::mark) AS mark, to_jsonb(labels) - '_snapshot_stamp' AS label
FROM events, labels WHERE uid = 1;
SELECT create_derived_dataset('reached', 'TABLE described') \gset
SELECT mode FROM refresh('reached');
CREATE OR REPLACE FUNCTION inner_step() RETURNS int IMMUTABLE LANGUAGE sql RETURN 2;
SELECT mode FROM refresh('reached');
ALTER TYPE grade RENAME VALUE 'low' TO 'poor';
SELECT mode FROM refresh('reached');
ALTER TYPE mark RENAME ATTRIBUTE points TO score;
SELECT mode FROM refresh('reached');
ALTER TABLE labels ADD rank int DEFAULT 3;
SELECT mode FROM refresh('reached');
SELECT DISTINCT mark, label FROM reached;
SELECT mode FROM refresh();

-- A data view may have date ranges that move with the clock.
CREATE TABLE visits (person text, at timestamp);
INSERT INTO visits VALUES ('ann', '2024-05-01');
SELECT track('visits') AS a, create_connection('site') AS b \gset
SELECT add_event_dataset('site', 'visits', person_id => 'person', ts => 'at') \gset
SELECT create_dataview('people', 'site') \gset
SELECT create_derived_dataset('seen', 'SELECT person_id, max(session_number) FROM people GROUP BY 1') AS a,
       create_derived_dataset('report', $$SELECT * FROM freeform_table('people', dimensions => '{}', metrics => '{visits}')
                                          AS t (visits int)$$) AS b \gset
INSERT INTO visits VALUES ('ann', '2024-05-02');
SELECT * FROM refresh('seen');
SELECT * FROM refresh('report');
SELECT * FROM seen, report;

-- The caller's settings are not among them.
SET DateStyle = 'German';
SET TimeZone = 'America/Lima';
SELECT * FROM refresh();
RESET DateStyle;
RESET TimeZone;

-- A dataset that is tracked passes its changes on.
SELECT track('totals') \gset
SELECT create_derived_dataset('large', 'SELECT uid FROM totals WHERE sum > 10000') \gset
INSERT INTO events VALUES (7, 10000, 1);
SELECT * FROM refresh();
SELECT * FROM refresh('large');
TABLE large;

-- The first column that could name the entity has too few values.
SELECT create_derived_dataset('copied', 'SELECT note, uid FROM events') \gset
INSERT INTO events VALUES (8, 0, 1);
SELECT * FROM refresh('copied');

-- The key cannot be computed for a row that the query skips.
SELECT create_derived_dataset('noted', $$SELECT note::int AS id, count(*) FROM events WHERE note ~ '^\d+$' GROUP BY 1$$) \gset
INSERT INTO events VALUES (8, 0, 1, 'none'), (8, 0, 1, '12');
SELECT * FROM refresh('noted');

-- Rows that tie come in stored order, whatever the index.
CREATE INDEX ON events (uid, ts, amount);
INSERT INTO events SELECT 1000 + n, n, 1 FROM generate_series(1, 5000) AS n;
ANALYZE events;
SELECT create_derived_dataset('ordered', 'SELECT uid, array_agg(amount) FROM events GROUP BY 1') \gset
INSERT INTO events VALUES (400, 1, 3), (400, 1, 1), (400, 1, 2);
SET enable_bitmapscan = off;
SELECT * FROM refresh('ordered');
SELECT array_agg FROM ordered WHERE uid = 400;

-- Tables that only a function reads. Its claim to be immutable leaves no stale rows.
SELECT create_derived_dataset('rates', 'SELECT 2 AS rate') \gset
CREATE FUNCTION rated(amount int) RETURNS int IMMUTABLE LANGUAGE plpgsql
    AS 'BEGIN IF amount < 500 THEN RETURN amount; END IF; RETURN amount * (SELECT rate FROM rates); END';
SELECT create_derived_dataset('priced', 'SELECT uid, sum(rated(amount)) FROM events WHERE uid = 500 GROUP BY 1') \gset
INSERT INTO events VALUES (500, 0, 500);
SELECT * FROM refresh('priced');
SELECT snapshots -> 'datasets.rates', upstream FROM derived_imports JOIN derived_datasets USING (name)
ORDER BY import_id DESC LIMIT 1;
SELECT alter_derived_dataset('rates', 'SELECT 3 AS rate') \gset
SELECT * FROM refresh('rates');
SELECT * FROM refresh('priced');
TABLE priced;
-- The planner makes this function a subquery.
CREATE FUNCTION all_rates() RETURNS SETOF int IMMUTABLE LANGUAGE sql AS 'SELECT rate FROM rates';
SELECT create_derived_dataset('crossed', 'SELECT uid, rate FROM events, all_rates() AS rate WHERE uid = 500') \gset
SELECT * FROM refresh('crossed');
SELECT upstream FROM derived_datasets WHERE name = 'crossed';

-- Each change to what an immutable expression depends on makes one refresh a full one.
CREATE FUNCTION modes_around(dataset text, change text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE modes text;
BEGIN
    modes := (SELECT mode FROM refresh(dataset));
    EXECUTE change;
    modes := modes || ', ' || (SELECT mode FROM refresh(dataset));
    RETURN modes || ', ' || (SELECT mode FROM refresh(dataset));
END $$;
CREATE TABLE posts (uid int, ts int, body text) PARTITION BY LIST (uid);
CREATE TABLE first_posts PARTITION OF posts FOR VALUES IN (1);
CREATE INDEX by_body ON first_posts (body);
INSERT INTO posts VALUES (1, 0, 'the dogs'), (1, 0, 'the cats');
CREATE TEXT SEARCH DICTIONARY stems (TEMPLATE = snowball, language = english, stopwords = english);
CREATE TEXT SEARCH CONFIGURATION words (COPY = simple);
CREATE DOMAIN short AS text;
CREATE VIEW factor AS SELECT 2 AS factor;
CREATE OPERATOR ### (leftarg = int, rightarg = int, function = int4pl);
CREATE FUNCTION scored(n int) RETURNS text IMMUTABLE LANGUAGE plpgsql
    AS 'BEGIN RETURN (SELECT (n ### factor) || enum_first(NULL::grade)::text FROM factor); END';
SELECT track('posts') \gset
SELECT count(create_derived_dataset(name, format('SELECT uid, %s AS value FROM posts', value)))
FROM (VALUES ('vectors', $$to_tsvector('words', body)$$), ('lexemes', $$ts_lexize('stems', 'the')$$),
             ('shortened', 'body::short::text'), ('scores', 'scored(uid)'),
             ('previous', 'lag(body) OVER (PARTITION BY uid ORDER BY ts)')) AS dataset (name, value);
SELECT modes_around('vectors', 'ALTER TEXT SEARCH CONFIGURATION words ALTER MAPPING FOR asciiword WITH stems');
SELECT value FROM vectors ORDER BY 1;
SELECT mode FROM refresh('lexemes');
SELECT modes_around('lexemes', 'ALTER TEXT SEARCH DICTIONARY stems (stopwords)');
SELECT DISTINCT value FROM lexemes;
SELECT modes_around('shortened', 'ALTER DOMAIN short ADD CHECK (length(VALUE) < 20)');
SELECT mode FROM refresh('scores');
SELECT modes_around('scores', 'CREATE OR REPLACE VIEW factor AS SELECT 3 AS factor');
SELECT modes_around('scores', $$ALTER TYPE grade ADD VALUE 'good'$$);
SELECT modes_around('scores', 'DROP OPERATOR ### (int, int); CREATE OPERATOR ### (leftarg = int, rightarg = int, function = int4mul)');
SELECT DISTINCT value FROM scores;

-- A join carries the entity only along a true equality, and not along an operator that is merely named =.
CREATE TABLE ranks (uid int);
INSERT INTO ranks VALUES (2), (3);
CREATE OPERATOR datasets.= (leftarg = int, rightarg = int, function = int4ge);
SELECT track('ranks') \gset
SELECT count(create_derived_dataset(name, format(
    'SELECT a.uid, count(*) FROM ranks a JOIN ranks b ON a.uid OPERATOR(%s.=) b.uid GROUP BY 1', schema)))
FROM (VALUES ('equal_ranks', 'pg_catalog'), ('lower_ranks', 'datasets')) AS dataset (name, schema);
INSERT INTO ranks VALUES (1);
SELECT * FROM refresh('equal_ranks');
SELECT * FROM refresh('lower_ranks');
TABLE lower_ranks ORDER BY uid;
DROP OPERATOR datasets.= (int, int);

-- A rewrite changes the order of rows that tie. A new partition does not.
SELECT max(value) FROM previous;
CREATE TABLE other_posts PARTITION OF posts DEFAULT;
SELECT mode FROM refresh('previous');
SELECT modes_around('previous', 'CLUSTER first_posts USING by_body');
SELECT max(value) FROM previous;
SELECT mode FROM refresh('ordered');
VACUUM FULL events;
SELECT * FROM refresh('ordered');

-- A function's reads are seen even where the planner would leave the function to parallel workers.
CREATE FUNCTION rate_of(uid int) RETURNS int IMMUTABLE PARALLEL SAFE LANGUAGE plpgsql
    AS 'BEGIN RETURN (SELECT rate FROM rates); END';
BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL parallel_leader_participation = off;
SELECT create_derived_dataset('in_workers', 'SELECT uid, rate_of(uid) FROM events WHERE ts = 7') \gset
SELECT * FROM refresh('in_workers');
SELECT upstream FROM derived_datasets WHERE name = 'in_workers';
COMMIT;

-- Under another system's dialect, an import casts what the dataset's columns can hold.
CREATE VIEW typed AS SELECT uid, 1.5 AS n, timestamp '2024-05-01' AS day,
    1.5 AS whole, 1.5::float8 AS part, 1::smallint AS small, ARRAY[1] AS list FROM posts;
SET feature_ext.dialect = adobe;
SELECT create_derived_dataset('retyped', 'SELECT DISTINCT * FROM typed') \gset
RESET feature_ext.dialect;
DROP VIEW typed;
CREATE VIEW typed AS SELECT uid::bigint, 2.5::float8 AS n, date '2024-05-02' AS day,
    2 AS whole, 3 AS part, 4::bigint AS small, ARRAY[5::bigint] AS list FROM posts;
SELECT mode FROM refresh('retyped');
INSERT INTO posts VALUES (3, 0, 'new');
SELECT mode FROM refresh('retyped');
TABLE retyped ORDER BY uid;

-- An import deletes its dataset's old records, except that of the last success.
CREATE VIEW kept AS
SELECT name, string_agg(status, ', ' ORDER BY import_id) FROM derived_imports
WHERE name IN ('shortened', 'in_workers') GROUP BY 1 ORDER BY 1;
UPDATE stored_imports SET started_at = started_at - interval '31 days', finished_at = finished_at - interval '31 days';
INSERT INTO posts VALUES (2, 0, 'far too long to be short');
\set VERBOSITY sqlstate
SELECT status FROM refresh_derived_dataset('shortened');
TABLE kept;
DELETE FROM posts WHERE uid = 2;
SELECT mode FROM refresh('shortened');
TABLE kept;

-- The limit on size is for the whole dataset.
INSERT INTO events VALUES (401, 1, 1);
SET feature_ext.derived_max_size = '100kB';
\set VERBOSITY sqlstate
SELECT * FROM refresh('ordered');

-- A WITH query on the right of ASOF JOIN is a shared table.
RESET feature_ext.derived_max_size;
SET feature_ext.dialect = on;
CREATE TABLE fares AS SELECT n AS uid, 0 AS ts, n AS price FROM generate_series(1, 100) AS n;
SELECT track('fares') \gset
SELECT create_derived_dataset('fared', $$WITH p AS (TABLE fares)
    SELECT e.uid, price FROM events AS e ASOF JOIN p ON p.uid = e.uid AND e.ts >= p.ts WHERE e.uid < 9$$) \gset
INSERT INTO events VALUES (1, 1, 1);
SELECT mode, full_reason FROM refresh('fared');
INSERT INTO fares VALUES (1, 1, 1);
SELECT mode, full_reason FROM refresh('fared');

SET client_min_messages = warning;
DROP SCHEMA datasets CASCADE;
