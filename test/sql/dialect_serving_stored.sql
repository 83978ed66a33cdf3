-- How a training set tells stored events apart.
\set SHOW_CONTEXT never
\pset format unaligned
\pset tuples_only on
CREATE SCHEMA stored_events;
SET search_path = stored_events, public;
SET feature_ext.dialect = 'on';
SET timezone = 'UTC';
SET datestyle = 'ISO';
SET client_min_messages = warning;

-- A rewrite gives the ctids of old rows to others. With "again", the events are answered one by one.
CREATE TABLE ties (id int PRIMARY KEY, u int, ts timestamp, x int);
SELECT track('ties') \gset
INSERT INTO ties VALUES (1, 1, '2024-01-01', 1), (2, 1, '2024-01-01', 10), (3, 1, '2024-01-01', 100);
SELECT create_feature_view('sums', 'SELECT sum(x) OVER (PARTITION BY u ORDER BY ts ROWS UNBOUNDED PRECEDING) AS s FROM ties'),
       create_feature_view('again', 'SELECT (SELECT sum(x) FROM ties AS o WHERE o.u = t.u AND o.ts <= t.ts) AS r FROM ties AS t'),
       create_feature_service('ties', '{sums, again}', kind => 'event') \gset
SELECT now() AS before \gset
DELETE FROM ties WHERE id = 1;
VACUUM FULL ties;
SELECT * FROM training_set('ties', 'SELECT id FROM ties ORDER BY id', kind => 'stored', as_of => :'before');
SELECT * FROM training_set('ties', 'SELECT 2 AS id', kind => 'stored', as_of => :'before');
SELECT x, s, r FROM training_set('ties', 'SELECT u, ts, x FROM ties ORDER BY x', kind => 'stored', as_of => :'before');

CREATE TABLE many (id int, u int, ts timestamp, x int) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF many FOR VALUES FROM (0) TO (1000);
CREATE TABLE high PARTITION OF many DEFAULT;
SELECT track('many') \gset
INSERT INTO many SELECT n, n % 10, timestamp '2024-01-01' + n * interval '1 minute', 1 FROM generate_series(1, 2000) AS n;
SELECT create_feature_view('counts', 'SELECT sum(x) OVER (PARTITION BY u ORDER BY ts ROWS UNBOUNDED PRECEDING) AS s FROM many'),
       create_feature_service('many', '{counts}', kind => 'event') \gset
SELECT now() AS before \gset
DELETE FROM many WHERE id % 7 = 1;
VACUUM FULL many;
SELECT count(*), count(*) FILTER (WHERE s <> (id + 9) / 10) AS wrong
FROM training_set('many', 'many', kind => 'stored', as_of => :'before');

-- No earlier time brings these values back.
SELECT create_feature_view('fleeting', 'SELECT clock_timestamp() - ts AS a, now() - ts AS b, current_date AS c, random() AS d FROM ties'),
       create_feature_service('a', '{fleeting:a}'), create_feature_service('b', '{fleeting:b}'),
       create_feature_service('c', '{fleeting:c}'), create_feature_service('d', '{fleeting:d}') \gset
SELECT * FROM training_set('a', 'ties', kind => 'event', as_of => :'before');
SELECT * FROM training_set('b', 'ties', kind => 'event', as_of => :'before');
SELECT * FROM training_set('c', 'ties', as_of => :'before');
SELECT * FROM training_set('d', 'ties', as_of => :'before');

-- A label may have the name of a column that no feature reads.
CREATE TABLE payments (u int, ts timestamp, x int, note text, fraud boolean);
INSERT INTO payments VALUES (1, '2024-01-01', 10, 'a'), (2, '2024-01-01', 5, 'b'), (2, '2024-01-01', 5, 'c');
SELECT create_feature_view('paid', 'SELECT sum(x) OVER (PARTITION BY u ORDER BY ts) AS s FROM payments'),
       create_feature_service('paid', '{paid}', kind => 'event') \gset
SELECT * FROM training_set('paid', 'SELECT u, ts, x, true AS fraud FROM payments');
SELECT * FROM training_set('paid', 'SELECT u, ts, x, true AS fraud FROM payments', kind => 'stored');
SELECT * FROM training_set('paid', 'SELECT u, ts, x, note, true AS label FROM payments ORDER BY note DESC', kind => 'stored');

DROP SCHEMA stored_events CASCADE;
