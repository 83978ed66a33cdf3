-- Feature views, services and requests. Whether the answers are right at large is test_serving_random.py's matter.
\set SHOW_CONTEXT never
\pset format unaligned
CREATE SCHEMA serving;
SET search_path = serving, public;
SET feature_ext.dialect = 'on';
SET timezone = 'UTC';
SET datestyle = 'ISO';

CREATE TABLE events (uid text, ts timestamp, item int, amount int);
CREATE TABLE items (item int PRIMARY KEY, tag text);
CREATE TABLE prices (item int, since timestamp, price int);
INSERT INTO events VALUES ('ann', '2024-05-01', 1, 10), ('ann', '2024-05-06', 2, 20), ('ann', '2024-05-08', 2, 30),
                          ('bob', '2024-05-07', 1, 5), (NULL, '2024-05-07', 1, 7);
INSERT INTO items VALUES (1, 'hats'), (2, 'shoes');
INSERT INTO prices VALUES (1, '2024-01-01', 100), (1, '2024-05-07', 110);

-- What looks ahead, and what only might.
SELECT * FROM analyze_sql($$
    SELECT uid, amount::numeric(8, 2),
           sum(amount) OVER (w ROWS UNBOUNDED PRECEDING) AS running,
           sum(amount) OVER w AS with_ties,
           sum(amount) OVER (w RANGE '1 day' PRECEDING EXCLUDE GROUP) AS without_ties,
           sum(amount) OVER (w ROWS_RANGE 7d PRECEDING) AS week,
           sum(amount) OVER (w ROWS SINCE DAILY) AS today,
           sum(amount) OVER (PARTITION BY uid) AS total,
           sum(amount) OVER (w ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS centred,
           sum(amount) OVER (PARTITION BY uid ORDER BY ts::date) AS by_day,
           lag(amount) OVER w, lag(amount, -1) OVER w AS negative_lag, lead(amount) OVER w,
           lead(amount) OVER (PARTITION BY uid ORDER BY ts DESC) AS descending_lead,
           row_number() OVER w, row_number() OVER (PARTITION BY uid ORDER BY ts DESC) AS from_the_end,
           row_number() OVER (PARTITION BY uid ORDER BY randn()) AS drawn,
           rank() OVER (PARTITION BY uid ORDER BY amount), ntile(2) OVER w,
           time_between_previous_match(ts, item = 1) OVER w, time_between_next_match(ts, item = 1) OVER w,
           (sess_timeout(ts, 60) OVER w).depth, now() - ts AS age
    FROM events WINDOW w AS (PARTITION BY uid ORDER BY ts)$$);
SELECT * FROM analyze_sql($$
    SELECT tag, known.price AS known, latest.price AS latest, coming.price AS coming, soon.price AS soon,
           (SELECT count(*) FROM events AS o WHERE o.uid = e.uid AND o.ts < e.ts) AS before,
           EXISTS (SELECT FROM events AS o WHERE o.uid = e.uid AND o.ts > e.ts) AS returns,
           (SELECT avg(amount) FROM events) AS mean
    FROM events AS e LEFT JOIN items USING (item)
    LAST JOIN prices AS known ORDER BY known.since ON known.item = e.item AND known.since <= e.ts
    LAST JOIN prices AS latest ORDER BY latest.since ON latest.item = e.item
    LAST JOIN prices AS coming ON coming.item = e.item AND e.ts < coming.since
    LAST JOIN prices AS soon ON soon.item = e.item AND soon.since <= e.ts + interval '1 day'$$);
-- It is followed through views, WITH, filters and further windows.
CREATE VIEW labelled AS SELECT *, max(amount) OVER (PARTITION BY uid) AS label FROM events;
SELECT name, looks_ahead FROM analyze_sql($$
    WITH kept AS (SELECT * FROM labelled WHERE label > 0)
    SELECT amount, label + 1 AS label, count(*) OVER (PARTITION BY uid ORDER BY ts ROWS 1 PRECEDING) FROM kept$$);
SELECT * FROM analyze_sql($$
    SELECT lag(n) OVER (PARTITION BY uid ORDER BY ts) AS same_key, lag(n) OVER (PARTITION BY item ORDER BY ts) AS other_key
    FROM (SELECT *, row_number() OVER (PARTITION BY uid ORDER BY ts) AS n FROM events)$$);
SELECT name, looks_ahead FROM analyze_sql($$
    SELECT lag(so_far) OVER (PARTITION BY uid ORDER BY ts) AS yesterday, label
    FROM (SELECT uid, ts, sum(amount) OVER w AS so_far, count(*) OVER (w RANGE BETWEEN CURRENT ROW AND '1 day' FOLLOWING) AS label
          FROM events WINDOW w AS (PARTITION BY uid ORDER BY ts) EMIT DAILY)$$);
-- A time may be rounded or moved in several steps, and in a subquery.
CREATE VIEW daily AS SELECT item, date_trunc('day', since) AS ts, sum(price) AS amount FROM prices GROUP BY 1, 2;
SELECT condition, looks_ahead
FROM unnest(ARRAY['d.ts = e.ts::date', 'd.ts <= e.ts', 'd.ts < to_date(e.ts)', $$d.ts <= e.ts - interval '1 hour'$$,
                  $$d.ts <= e.ts - interval '1 day'$$, $$d.ts + interval '1 day' <= e.ts$$, 'd.ts < e.horizon::date',
                  $$d.ts < e.ts::date + 2 - interval '1 day'$$, $$d.ts < e.ts::date - 2 + interval '1 day'$$]) AS condition,
     analyze_sql($$SELECT d.amount FROM (SELECT *, ts + interval '1 day' AS horizon FROM events) AS e
                   LAST JOIN daily AS d ORDER BY d.ts ON d.item = e.item AND $$ || condition);
SELECT name, looks_ahead FROM analyze_sql($$
    SELECT sum(amount) OVER (UNION daily PARTITION BY item ORDER BY ts ROWS_RANGE 7d PRECEDING) AS with_today,
           sum(amount) OVER (UNION daily PARTITION BY item ORDER BY ts ROWS_RANGE BETWEEN 7d PRECEDING AND 1d PRECEDING) AS before,
           sum(amount) OVER (PARTITION BY item ORDER BY ts ROWS_RANGE 7d PRECEDING) AS no_source,
           sum(amount) OVER (PARTITION BY item ORDER BY timestamp_trunc(ts, DAY)) AS by_day
    FROM (SELECT item, ts, amount FROM events)$$);
-- An expression may run against the time, or wrap around.
CREATE VIEW counted AS SELECT uid, extract(epoch FROM ts)::bigint AS epoch, -extract(epoch FROM ts)::bigint AS back FROM events;
SELECT key, looks_ahead
FROM unnest(ARRAY['epoch', '-epoch', '-epoch DESC', 'back', '-back', '2000000000 - epoch', 'epoch - length(uid)',
                  'epoch * -1000', '1000 * epoch', 'epoch / -60', 'epoch / 60', '~epoch', 'coalesce(-epoch, 0)', 'to_timestamp(-epoch)',
                  $$timestamp '2030-01-01' - epoch * interval '1 s'$$, $$timestamp '1970-01-01' + epoch * interval '1 s'$$,
                  'epoch % 86400', 'epoch - epoch % 60', 'extract(hour FROM to_timestamp(epoch))::bigint']) AS key,
     analyze_sql('SELECT count(*) OVER (PARTITION BY uid ORDER BY ' || key || ' ROWS 2 PRECEDING) FROM counted');
SELECT condition, looks_ahead
FROM unnest(ARRAY['o.epoch < e.epoch', 'o.back < e.back', '-o.epoch < -e.epoch']) AS condition,
     analyze_sql('SELECT (SELECT count(*) FROM counted AS o WHERE o.uid = e.uid AND ' || condition || ') FROM counted AS e');
DROP VIEW counted;
-- A frame of FeatureWindow's is checked before default arguments are filled in.
SELECT * FROM analyze_sql($$
    SELECT time_between_previous_match(ts, item = 1) OVER (ORDER BY ts ROWS 2 PRECEDING EXCLUDE CURRENT_TIME) FROM events$$);
SELECT * FROM analyze_sql('DELETE FROM events');
SELECT * FROM analyze_sql('SELECT 1; SELECT 2');

-- A service of two views. Creating it names the indexes that are missing.
SELECT create_feature_view('spending', $$
    SELECT uid, count(*) OVER w AS visits, sum(amount) OVER w AS spent,
           sum(amount) OVER (PARTITION BY uid ORDER BY ts ROWS 1 PRECEDING) AS last_two,
           max(amount) OVER (PARTITION BY uid) AS label
    FROM events WINDOW w AS (PARTITION BY uid ORDER BY ts ROWS_RANGE 7d PRECEDING)$$, 'the last week');
SELECT create_feature_view('offer', $$SELECT uid, tag, price FROM events LEFT JOIN items USING (item)
    LAST JOIN prices ORDER BY since ON prices.item = events.item AND since <= ts;$$);
SELECT create_feature_service('shop', '{spending}');
SELECT create_feature_service('shop', '{spending:uid, spending:VISITS, offer, spending:spent, spending:last_two}');
CREATE INDEX ON events (uid, ts);
CREATE INDEX ON prices (item, since);
SELECT create_feature_service('shop', '{spending:visits, spending:spent, spending:last_two}', 'v2');
SELECT name, schema, dialect, description, left(sql, 22) AS sql FROM feature_ext.feature_views WHERE schema = 'serving' ORDER BY 1;
SELECT view, name, type FROM feature_ext.features WHERE view = 'offer' ORDER BY 2;

-- An event, an instant, the partition of NULLs, a stranger, and requests that do not see each other.
SELECT request('shop', '{"uid": "ann", "ts": "2024-05-08", "item": 1, "amount": 1}');
SELECT request('shop', '{"uid": "ann", "ts": "2024-05-08", "item": 1}');
SELECT request('shop', '{"UID": null, "ts": "2024-05-08T01:00:00Z"}', 'v2');
SELECT request('shop', '[{"uid": 7, "ts": "2024-05-08", "amount": 1.0}, {"uid": 7, "ts": "2024-05-09"}]', 'v2');
SELECT request('shop', '[]');

SELECT request('shops', '{}');
SELECT request('shop', '{}', 'v3');
SELECT request('shop', '"ann"');
SELECT request('shop', NULL);
SELECT request('shop', '{"uid": "ann"}');
SELECT request('shop', '{"uid": "ann", "ts": "2024-05-08", "item": 1}', 'v2');
SELECT request('shop', '{"uid": "ann", "ts": "2024-05-08", "amuont": 1}', 'v2');
SELECT request('shop', '{"uid": "ann", "UID": "bob", "ts": "2024-05-08"}', 'v2');
SELECT request('shop', '{"uid": "ann", "ts": null}', 'v2');
SELECT request('shop', '{"uid": "ann", "ts": "soon"}', 'v2');
SELECT request('shop', '{"uid": "ann", "ts": 20240508}', 'v2');
SELECT request('shop', '{"uid": ["ann"], "ts": "2024-05-08"}', 'v2');
SELECT request('shop', '{"uid": "ann", "ts": "2024-05-08", "amount": 1.5}', 'v2');

-- Versions.
SELECT promote_feature_service('shop', 'v2');
SELECT request('serving.shop', '{"uid": "bob", "ts": "2024-05-08"}');
SELECT create_feature_service('shop', '{spending:visits}', 'v2');
SELECT create_feature_service('shop', '{spending:visits}', 'a@b');
SELECT create_feature_service('shop', '{spending:visits}', '1.0', keys => '{uid, item}');
SELECT request('shop', '{"uid": "bob", "ts": "2024-05-08", "item": 1}', '1.0');
SELECT request('shop', '{"uid": "bob", "ts": "2024-05-08"}', '1.0');
SELECT name, version, is_default, features, keys FROM feature_ext.feature_services WHERE name = 'shop' ORDER BY 2;
SELECT drop_feature_service('shop', 'v2');
SELECT drop_feature_service('shop', '1.0');
SELECT * FROM "shop@v2";
SELECT create_feature_service('other', '{nothing}');
SELECT create_feature_service('other', '{spending:nothing}');
SELECT create_feature_service('other', '{}');
SELECT create_feature_service('other', '{offer}', keys => '{tag}');
SELECT create_feature_view('rival', 'SELECT amount AS visits FROM events');
SELECT create_feature_service('other', '{spending:visits, rival}');
SELECT drop_feature_view('rival');

-- Training sets.
CREATE TABLE labels (uid text, ts date, bought boolean);
INSERT INTO labels VALUES ('bob', '2024-05-07', true), ('ann', '2024-05-09', false), ('ann', '2024-05-06', true);
SELECT * FROM training_set('shop', 'labels');
SELECT * FROM training_set('shop', 'SELECT *, 1 AS item, 100 AS amount FROM labels WHERE bought', version => 'v1', kind => 'event');
SET feature_ext.dialect = 'off';
SELECT * FROM feature_ext.training_set('shop', 'serving.labels') AS t (spent bigint, bought boolean);
SELECT to_jsonb(feature_ext.training_set('shop', 'TABLE labels LIMIT 1'));
SELECT * FROM feature_ext.training_set('shop', 'labels') AS t (spent int);
SET feature_ext.dialect = 'on';
SELECT * FROM training_set('shop', 'SELECT uid FROM labels');
SELECT * FROM training_set('shop', 'SELECT uid, 1 AS ts FROM labels');
SELECT * FROM training_set('shop', 'SELECT uid, ts, 1 AS spent FROM labels');

-- A request reads only its entity's rows in range, however many others there are.
INSERT INTO events SELECT 'user' || n % 10, timestamp '2020-01-01' + n / 10 * interval '1 day', 1, 1 FROM generate_series(0, 2999) AS n;
ANALYZE events;
CREATE FUNCTION rows_read(service text, input jsonb) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    count constant text := $q$SELECT pg_stat_get_xact_tuples_returned('events'::regclass) +
        pg_stat_get_xact_tuples_returned('events_uid_ts_idx'::regclass)$q$;
    before bigint;
    after bigint;
BEGIN
    PERFORM feature_ext.request(service, input);
    EXECUTE count INTO before;
    PERFORM feature_ext.request(service, input);
    EXECUTE count INTO after;
    RETURN after - before;
END $$;
DEPLOY week SELECT count(*) OVER (PARTITION BY uid ORDER BY ts RANGE '7 days' PRECEDING) FROM events;
DEPLOY three SELECT lag(amount, 3) OVER (PARTITION BY uid ORDER BY ts) FROM events;
DEPLOY hour SELECT count(*) OVER (PARTITION BY uid ORDER BY ts ROWS SINCE HOURLY) FROM events;
DEPLOY twins SELECT a.n, b.m
    FROM (SELECT uid, count(*) OVER (PARTITION BY uid ORDER BY ts ROWS_RANGE 1d PRECEDING) AS n FROM events) AS a
    LAST JOIN (SELECT uid, count(*) OVER (PARTITION BY uid ORDER BY ts ROWS_RANGE 2d PRECEDING) AS m FROM events) AS b
    ON a.uid = b.uid;
SELECT service, request(service, input), rows_read(service, input)
FROM unnest('{week, three, hour, twins}'::text[]) AS service, CAST('{"uid": "user1", "ts": "2020-06-01"}' AS jsonb) AS input;

-- A plain join may match each row with itself by a unique key, which an instant lacks.
CREATE TABLE orders (id int PRIMARY KEY, uid text, ts timestamp, INDEX(KEY=uid, TS=ts));
INSERT INTO orders VALUES (1, 'ann', '2024-05-01'), (2, 'ann', '2024-05-02');
DEPLOY orders WITH a AS (SELECT id, count(*) OVER (PARTITION BY uid ORDER BY ts) FROM orders),
                   b AS (SELECT id, lag(id) OVER (PARTITION BY uid ORDER BY ts) FROM orders)
    SELECT * FROM a LEFT JOIN b USING (id);
SELECT request('orders', '[{"id": 3, "uid": "ann", "ts": "2024-05-03"}, {"uid": "ann", "ts": "2024-05-03"}]');

-- The key of a source may have another type of text, or another collation.
CREATE TABLE short_keys (uid varchar(9), ts timestamp, INDEX(KEY=uid, TS=ts));
CREATE TABLE plain_keys (uid text COLLATE "C", ts timestamp);
INSERT INTO short_keys VALUES ('ann', '2024-05-01');
INSERT INTO plain_keys VALUES ('ann', '2024-05-01'), ('bob', '2024-05-01');
SET client_min_messages = warning;
DEPLOY wider SELECT count(*) OVER (UNION short_keys PARTITION BY uid ORDER BY ts ROWS 9 PRECEDING) FROM (SELECT uid, ts FROM orders);
DEPLOY narrower SELECT count(*) OVER (UNION plain_keys PARTITION BY uid ORDER BY ts ROWS 9 PRECEDING) FROM short_keys;
RESET client_min_messages;
SELECT request(service, '{"uid": "ann", "ts": "2024-05-03"}') FROM unnest('{wider, narrower}'::text[]) AS service;

-- Services follow renames and changes, and block drops.
ALTER TABLE events RENAME amount TO total;
ALTER VIEW spending RENAME TO expenses;
SELECT request('shop', '{"uid": "bob", "ts": "2024-05-08", "total": 2}');
DROP INDEX events_uid_ts_idx;
SELECT request('shop', '{"uid": "bob", "ts": "2024-05-08", "total": 2}');
CREATE INDEX ON events (uid, ts);
\set VERBOSITY terse
SELECT drop_feature_view('expenses');
ALTER TABLE events DROP total;
SELECT drop_feature_view('labelled');
\set VERBOSITY default

-- What need not give one row for each row is refused.
DEPLOY bad SELECT uid FROM events WHERE total > 0;
DEPLOY bad SELECT uid FROM events QUALIFY row_number() OVER (PARTITION BY uid ORDER BY ts) = 1;
DEPLOY bad SELECT uid, count(*) FROM events GROUP BY uid;
DEPLOY bad SELECT DISTINCT uid FROM events;
DEPLOY bad SELECT uid FROM (SELECT * FROM events LIMIT 10);
DEPLOY bad SELECT generate_series(1, item) FROM events;
DEPLOY bad SELECT item FROM events UNION ALL SELECT item FROM items;
DEPLOY bad SELECT tag FROM events JOIN items USING (item);
DEPLOY bad SELECT price FROM events LEFT JOIN prices USING (item);
DEPLOY bad SELECT 1;

-- Ties keep their order through a subquery whose windows have other keys.
CREATE VIEW counted AS SELECT *, count(*) OVER (PARTITION BY item ORDER BY ts) AS n FROM events;
DEPLOY tied SELECT lag(n) OVER (PARTITION BY uid ORDER BY ts) FROM counted;

-- A view with no features of its own counts as a table. Keys may be fields of rows, and a table may be tracked.
CREATE VIEW hats AS SELECT uid, ts, total FROM events WHERE item = 1;
DEPLOY hats SELECT sum(total) OVER (PARTITION BY uid ORDER BY ts), to_jsonb(h) AS row FROM (SELECT * FROM hats) AS h;
SELECT request('hats', '{"uid": "ann", "ts": "2024-05-08", "total": 1}');
CREATE TYPE identity AS (id text, emails text[]);
CREATE TABLE visits (who identity, gone int, at timestamptz, page jsonb);
ALTER TABLE visits DROP gone;
SELECT track('visits');
INSERT INTO visits VALUES (('ann', '{}'), '2024-05-01', '{"n": 1}');
DEPLOY visits SELECT count(*) OVER (PARTITION BY who.id ORDER BY at), page, (who).emails FROM visits;
SELECT request('visits', '{"who": {"id": "ann", "emails": ["a"]}, "at": "2024-05-02", "page": {"n": 2}}');
SELECT request('visits', '{"who": {}, "at": "2024-05-02", "page": 3}');
SELECT request('visits', '{"who": "ann", "at": "2024-05-02"}');
DEPLOY everyone SELECT count(*) OVER (ORDER BY ts ROWS_RANGE 1h PRECEDING) FROM events;

-- OpenMLDB's statements, and its times.
CREATE SCHEMA serving_openmldb;
SET feature_ext.dialect = 'openmldb';
SET search_path = serving_openmldb, public;
CREATE TABLE t (c1 string, c2 double, c3 timestamp, INDEX(KEY=c1, TS=c3));
INSERT INTO t VALUES ("a", 1.5, 1635247427000);
deploy `Demo` OPTIONS (RANGE_BIAS="inf", long_windows="w:1d") -- a comment
    SELECT c1, c3, sum(c2) OVER w / 2 AS half FROM t WINDOW w AS (PARTITION BY c1 ORDER BY c3 ROWS_RANGE 2s PRECEDING);
SELECT request('demo', '{"c1": "a", "c2": 2, "c3": 1635247428123}');
SHOW DEPLOYMENTS;
SHOW DEPLOYMENT serving.week;
SHOW DEPLOYMENT missing;
DEPLOY demo SELECT c1 FROM t;
DEPLOY IF NOT EXISTS demo SELECT c1 FROM t;
DEPLOY SELECT c1 FROM t;
DEPLOY other OPTIONS (speed = 1) SELECT c1 FROM t;
DEPLOY other SELECT c9 FROM t;
DROP DEPLOYMENT demo;
DROP DEPLOYMENT demo;
DROP DEPLOYMENT IF EXISTS demo;
SELECT count(*) AS views_left FROM pg_views WHERE schemaname = 'serving_openmldb';

SET client_min_messages = warning;
DROP SCHEMA serving, serving_openmldb CASCADE;
