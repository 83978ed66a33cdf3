-- A version's contract, labels on stored events, training sets as of a time, leaks and precomputed features.
\set SHOW_CONTEXT never
\pset format unaligned
CREATE SCHEMA contract;
SET search_path = contract, public;
SET feature_ext.dialect = 'on';
SET timezone = 'UTC';
SET datestyle = 'ISO';
SET intervalstyle = 'postgres';
SET client_min_messages = warning;

CREATE TABLE payments (id int PRIMARY KEY, u int, ts timestamp, amount int, note text);
CREATE TABLE refunds (u int, refunded_at timestamp, amount int, reason text);
INSERT INTO payments VALUES (1, 1, '2024-01-01', 10), (2, 1, '2024-01-02', 20), (3, 1, '2024-01-02', 40);
INSERT INTO refunds VALUES (1, '2024-01-02', 7);
SELECT create_feature_view('paid', $$SELECT u, count(*) OVER w AS payments, sum(amount) OVER w AS paid FROM payments
                                     WINDOW w AS (PARTITION BY u ORDER BY ts RANGE '7 days' PRECEDING)$$),
       create_feature_view('refunded', $$SELECT u, count(*) OVER w AS refunds, sum(amount) OVER w AS refunded FROM refunds
                                         WINDOW w AS (PARTITION BY u ORDER BY refunded_at ROWS_RANGE 7d PRECEDING)$$) \gset

-- Keys that are no fields are refused, unless the version passes them through.
SELECT create_feature_service('traced', '{paid}', pass_through => '{request_id, trace}') \gset
SELECT request('traced', '[{"u": 1, "ts": "2024-01-03", "request_id": "r1", "trace": {"hops": [1, null]}},
                           {"u": 1, "ts": "2024-01-03", "Request_ID": null}, {"u": 1, "ts": "2024-01-03"}]');
SELECT request('traced', '{"u": 1, "ts": "2024-01-03", "requestid": "r1"}');
SELECT log_request('traced', '{"u": 1, "ts": "2024-01-03", "amount": 5, "request_id": "r2"}') \gset
SELECT input, answer FROM feature_ext.request_log WHERE schema = 'contract' AND service = 'traced';
SELECT * FROM request_report('traced');
SELECT name, pass_through FROM feature_ext.feature_services WHERE schema = 'contract' AND owner = current_user::regrole;
SELECT line FROM string_to_table(feature_ext.export_definitions(), E'\n') AS line WHERE line ~ 'pass_through';
SELECT create_feature_service('traced', '{paid}', pass_through => '{trace}', or_replace => true);
SELECT create_feature_service('traced', '{paid}', 'v2', pass_through => '{note}');
SELECT create_feature_service('traced', '{paid}', 'v2', pass_through => '{Paid}');
SELECT drop_feature_service('traced') \gset

-- An event belongs to one table, and aliases let two tables share a field.
\set event '{"u": 1, "ts": "2024-01-03", "amount": 500}'
\set instant '{"u": 1, "ts": "2024-01-03"}'
\set aliases '{"refunded_at": "ts"}'
SELECT create_feature_service('apart', '{paid, refunded}'),
       create_feature_service('risk', '{paid, refunded}', aliases => :'aliases'),
       create_feature_service('risk', '{paid, refunded}', 'event', kind => 'event', aliases => :'aliases'),
       create_feature_service('risk', '{paid, refunded}', 'instant', kind => 'instant', aliases => :'aliases'),
       create_feature_service('risk', '{paid, refunded}', 'refund', kind => 'event', event_table => 'refunds',
                              aliases => :'aliases') \gset
SELECT request('apart', :'instant');
SELECT v, request('risk', :'event', v) FROM unnest('{v1, event, instant, refund}'::text[]) AS v;
SELECT request('risk', :'instant'), request('risk', '{"u": 1, "ts": "2024-01-03", "amount": 5, "reason": "late", "id": 9}', 'refund');
SELECT request('risk', :'instant', 'event');
SELECT request('risk', '{"u": 1, "ts": "2024-01-03", "amount": 5, "reason": "late"}');
SELECT version, kind, event_table, key_fields, time_fields, fields, aliases, security, left(queries ->> 'paid', 18) AS paid
FROM feature_ext.feature_services WHERE name = 'risk' AND version IN ('v1', 'refund') ORDER BY 1;

SELECT create_feature_service('bad', '{paid}', kind => 'stored');
SELECT create_feature_service('bad', '{paid}', event_table => 'refunds');
SELECT create_feature_service('bad', '{paid}', aliases => '["ts"]');
SELECT create_feature_service('bad', '{paid}', aliases => '{"at": "ts"}');
SELECT create_feature_service('bad', '{paid}', aliases => '{"note": "ts"}');
SELECT create_feature_service('bad', '{paid}', time_zone => 'Mars');
SELECT create_feature_service('bad', '{paid}', max_age => '1 day');
SELECT create_feature_service('bad', '{paid}', accept_leaks => '{nothing}');
SELECT create_feature_service('bad', '{paid}', security => 'none');

-- Columns that come and go change no version.
CREATE TABLE logins (u int, ts timestamp);
CREATE TABLE visits (u int, ts timestamp, item int, page text);
SELECT create_feature_view('logged', 'SELECT count(*) OVER (PARTITION BY u ORDER BY ts) AS n FROM logins'),
       create_feature_view('by_user', 'SELECT count(*) OVER (PARTITION BY u ORDER BY ts) AS n FROM visits'),
       create_feature_view('by_item', 'SELECT count(*) OVER (PARTITION BY item ORDER BY ts) AS m FROM visits'),
       create_feature_service('logins', '{logged}'), create_feature_service('visits', '{by_user}') \gset
ALTER TABLE logins ADD agent text;
ALTER TABLE visits ADD source text, DROP page;
SELECT request('logins', :'instant'), request('logins', '{"u": 1, "ts": "2024-01-03", "agent": "x"}'),
       request('visits', '{"u": 1, "ts": "2024-01-03", "page": "x"}');
SELECT request('visits', '{"u": 1, "ts": "2024-01-03", "source": "x"}');
SELECT create_feature_service('items', '{by_item}') \gset
ALTER TABLE visits ADD label boolean;
SELECT * FROM training_set('items', $$SELECT 1 AS item, date '2024-01-03' AS ts, true AS label$$);

-- One more view would turn an event into an instant.
SELECT create_feature_service('visits', '{by_user, by_item}', 'v2');
SELECT create_feature_service('visits', '{by_user, by_item}', 'v2', kind => 'event') \gset
SELECT v, request('visits', '{"u": 1, "ts": "2024-01-03", "item": 5}', v) FROM unnest('{v1, v2}'::text[]) AS v;

-- The queries are fixed, at any depth.
CREATE VIEW large AS SELECT u, ts FROM payments WHERE amount > 15;
SELECT create_feature_view('larger', 'SELECT count(*) OVER (PARTITION BY u ORDER BY ts) AS n FROM large'),
       create_feature_service('large', '{larger}', kind => 'instant') \gset
CREATE OR REPLACE VIEW larger AS SELECT 100::bigint AS n FROM large;
CREATE OR REPLACE VIEW large AS SELECT u, ts FROM payments WHERE amount > 0;
CREATE OR REPLACE RULE "_RETURN" AS ON SELECT TO large DO INSTEAD SELECT u, ts FROM payments;
CREATE OR REPLACE VIEW large AS SELECT u, ts FROM payments WHERE amount > 15;
CREATE OR REPLACE VIEW large AS SELECT u, ts, note FROM payments WHERE amount > 15;
SELECT request('large', :'instant');

-- A time is one instant in a request and in a training set.
SELECT request('risk', '{"u": 1, "ts": "2024-01-02T01:00:00+08:00"}');
SELECT create_feature_service('tokyo', '{paid}', time_zone => 'Asia/Tokyo') \gset
SET timezone = 'America/Lima';
SELECT time, request('tokyo', jsonb_build_object('u', 1, 'ts', time)) -> 'paid' AS served,
       (SELECT paid FROM feature_ext.training_set('tokyo', format('SELECT 1 AS u, timestamptz %L AS ts', time)) AS t (paid bigint))
FROM unnest('{2024-01-01T14:59:59Z, 2024-01-01T23:00:00+08:00}'::text[]) AS time;
SELECT * FROM training_set('risk', 'SELECT 1 AS u, now() AS ts');
SET timezone = 'UTC';

-- Labels on stored events.
SELECT * FROM training_set('risk', 'SELECT id, id = 2 AS fraud FROM payments ORDER BY id DESC', kind => 'stored');
SELECT * FROM training_set('risk', 'SELECT u, ts, amount FROM payments', kind => 'stored');
SELECT * FROM training_set('risk', 'SELECT u, ts, amount FROM payments', kind => 'instant');
SELECT * FROM training_set('risk', 'SELECT u, ts, amount FROM payments', kind => 'event');
SELECT * FROM training_set('risk', 'SELECT u, ts, amount FROM payments');
SELECT create_feature_service('of_events', '{paid}', kind => 'event') \gset
SELECT * FROM training_set('of_events', 'SELECT u, ts, amount FROM payments');
SELECT drop_feature_service('of_events') \gset
SELECT * FROM training_set('risk', 'SELECT u, ts, amount FROM payments', 'event');
SELECT * FROM training_set('risk', 'SELECT u, ts FROM payments', kind => 'stored');
SELECT * FROM training_set('risk', 'SELECT id FROM payments');
SELECT * FROM training_set('risk', 'SELECT 9 AS id', kind => 'stored');
SELECT * FROM training_set('large', 'large', kind => 'stored');
SELECT * FROM training_set('risk', 'payments', kind => 'past');
-- Equal events are told apart only if all are asked for.
INSERT INTO logins VALUES (NULL, '2024-01-01'), (NULL, '2024-01-01');
SELECT * FROM training_set('logins', 'logins', kind => 'stored');
SELECT * FROM training_set('logins', 'TABLE logins LIMIT 1', kind => 'stored');

-- As of a time.
SELECT * FROM training_set('risk', 'SELECT 3 AS id', kind => 'stored', as_of => now());
SELECT track('payments'), track('refunds') \gset
SELECT now() AS before \gset
INSERT INTO payments VALUES (4, 1, '2023-12-31', 1000);
UPDATE payments SET amount = 0 WHERE id = 2;
DELETE FROM refunds;
SELECT * FROM training_set('risk', 'SELECT id FROM payments ORDER BY id', kind => 'stored', as_of => :'before');
SELECT * FROM training_set('risk', $$SELECT 1 AS u, date '2024-01-03' AS ts$$, as_of => :'before');
SELECT * FROM training_set('risk', $$SELECT 1 AS u, date '2024-01-03' AS ts$$, as_of => now());
SELECT * FROM training_set('risk', $$SELECT 1 AS u, date '2024-01-03' AS ts$$, 'instant', as_of => :'before');
SELECT sum(amount) FROM payments SNAPSHOT AS OF :'before';
SELECT sum(amount) FROM payments SNAPSHOT SINCE TIMESTAMPTZ :'before' AS p;
SELECT sum(amount) FROM payments SNAPSHOT AS OF (now());
\set VERBOSITY terse
SELECT sum(amount) FROM payments SNAPSHOT AS OF TIMESTAMP '2000-01-01';
SELECT sum(amount) FROM payments SNAPSHOT AS OF '3000-01-01';
\set VERBOSITY default

-- Leaks through a derived dataset, a table and a function.
SELECT create_derived_dataset('daily', $$SELECT u, date_trunc('day', ts) AS day, sum(amount) AS total FROM payments GROUP BY 1, 2$$,
                              primary_key => '{u, day}') \gset
CREATE TABLE users (u int PRIMARY KEY, plan int, country text);
CREATE FUNCTION lifetime(int) RETURNS bigint LANGUAGE sql STABLE AS 'SELECT sum(amount) FROM payments WHERE u = $1';
SELECT create_feature_view('leaky', $$
    SELECT today.total AS today, yesterday.total AS yesterday, country, lifetime(p.u)
    FROM payments AS p LEFT JOIN users USING (u)
    ASOF LEFT JOIN daily AS today ON today.u = p.u AND p.ts >= today.day
    LEFT JOIN daily AS yesterday ON yesterday.u = p.u AND yesterday.day = date_trunc('day', p.ts) - interval '1 day'$$) \gset
SELECT * FROM analyze_sql('TABLE leaky');
SELECT create_feature_service('leaky', '{leaky}');
SELECT create_feature_service('leaky', '{leaky}', accept_leaks => '{today}') \gset
SELECT create_feature_service('leaky', '{leaky:lifetime}', 'v2', accept_leaks => '{lifetime}') \gset
SELECT * FROM training_set('leaky', 'SELECT 1 AS id', 'v2', 'stored', now());

-- Precomputed features: a row by its key, or the latest that is not too old.
CREATE TABLE scores (u int, computed_at timestamp, score float8, PRIMARY KEY (u, computed_at));
CREATE TABLE plans (plan int PRIMARY KEY, price int);
INSERT INTO scores VALUES (1, '2024-01-01', 0.1), (1, '2024-01-02', 0.2), (1, '2024-01-04', 0.4);
INSERT INTO users VALUES (1, 5, 'pe');
INSERT INTO plans VALUES (5, 50);
SELECT create_feature_view('scored', 'SELECT u, computed_at AS ts, computed_at, coalesce(score, -1) AS score FROM scores'),
       create_feature_view('profile', 'SELECT u, country, price FROM users LEFT JOIN plans USING (plan)'),
       create_feature_view('totals', 'SELECT total FROM daily'),
       create_feature_view('reasons', 'SELECT reason FROM refunds'),
       create_feature_service('all', '{paid:paid, scored, profile}', kind => 'event', aliases => '{"computed_at": "ts"}',
                              max_age => '3 days', accept_leaks => '{country, price}'),
       create_feature_service('scores', '{scored}') \gset
SELECT request('all', :'event');
SELECT * FROM training_set('all', $$SELECT u, ts::date FROM (VALUES (1, '2024-01-07'), (1, '2024-01-08'), (2, '2024-01-07')) AS v (u, ts)$$,
                           kind => 'instant');
SELECT * FROM training_set('all', 'SELECT 1 AS id', kind => 'stored');
SELECT * FROM training_set('all', $$SELECT 1 AS id, 'x' AS country$$, kind => 'stored');
SELECT request('scores', '[{"u": 1, "computed_at": "2024-01-03"}, {"u": 1, "computed_at": "2024-01-03", "score": 9}]');
SELECT request('scores', '{"u": 1, "computed_at": null}');
SELECT create_feature_service('bad', '{totals}', kind => 'instant');
SELECT create_feature_service('bad', '{reasons}', kind => 'instant');
SELECT create_feature_service('reasons', '{reasons}', keys => '{u, refunded_at}') \gset
INSERT INTO refunds VALUES (1, '2024-01-01', 1, 'first'), (1, '2024-01-01', 1, 'second');
SELECT request('reasons', '{"u": 1, "refunded_at": "2024-01-03"}');

-- A column that is renamed to a name in pass_through does not turn events into instants. An added one passes.
CREATE TABLE stays (u int, ts timestamp, action text, city text);
INSERT INTO stays VALUES (1, '2024-01-01', 'buy', 'Oslo');
SELECT create_feature_view('visiting', 'SELECT count(*) OVER (PARTITION BY u ORDER BY ts) AS n FROM stays'),
       create_feature_view('acting', 'SELECT count(action) OVER (PARTITION BY u ORDER BY ts) AS n FROM stays'),
       create_feature_service('visiting', '{visiting}', pass_through => '{tag}'),
       create_feature_service('acting', '{acting}', pass_through => '{tag}') \gset
ALTER TABLE stays RENAME action TO tag;
SELECT request('acting', '{"u": 1, "ts": "2024-01-02", "tag": "buy"}');
SELECT request('visiting', '{"u": 1, "ts": "2024-01-02", "tag": "buy"}');
ALTER TABLE stays RENAME tag TO action;
ALTER TABLE stays ADD tag text;
SELECT request('acting', '{"u": 1, "ts": "2024-01-02", "tag": "r1"}');

-- Labels that share a column with the events are told which kind to give.
CREATE TABLE churned AS SELECT u, ts, city FROM stays;
SELECT * FROM training_set('acting', 'churned');
SELECT * FROM training_set('acting', 'churned', kind => 'instant');
-- An instant at the time of a stored event counts that event once, as a request does.
SELECT n, request('acting', to_jsonb(t) - 'n') FROM training_set('acting', 'SELECT u, ts FROM stays') AS t;

-- An event index does not stand in for a B-tree.
CREATE INDEX ON stays USING event_index (u, ts);
SET client_min_messages = notice;
SELECT create_feature_service('indexed', '{acting}') \gset
SET client_min_messages = warning;

DROP SCHEMA contract CASCADE;
