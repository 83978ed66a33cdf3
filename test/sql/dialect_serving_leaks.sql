-- Leaks through labels, and through results that are stored: derived datasets and materialized views.
\set SHOW_CONTEXT never
\pset format unaligned
\pset tuples_only on
CREATE SCHEMA stored_leaks;
SET search_path = stored_leaks, public;
SET feature_ext.dialect = 'on';
SET timezone = 'UTC';
SET datestyle = 'ISO';
SET client_min_messages = warning;

CREATE TABLE events (u int, ts timestamp, r int);
INSERT INTO events VALUES (1, '2024-04-30 09:00', 5), (1, '2024-05-01 09:00', 1), (1, '2024-05-01 23:00', 1000);
CREATE VIEW labels AS SELECT 1 AS u, timestamp '2024-05-01 10:00' AS ts;

-- Without a kind, a column that may be a label must not enter the features of its own row.
CREATE VIEW rated AS SELECT *, 7 AS r FROM labels;
CREATE FUNCTION without_kind(features text, first_table text = 'events') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    answer jsonb;
BEGIN
    PERFORM feature_ext.create_feature_view('tried', format('SELECT %s FROM %s WINDOW w AS (PARTITION BY u ORDER BY ts)', features, first_table)),
            feature_ext.create_feature_service('tried', '{tried}');
    answer := to_jsonb(feature_ext.training_set('tried', 'rated')) - '{u, ts}'::text[];
    PERFORM feature_ext.drop_feature_service('tried'), feature_ext.drop_feature_view('tried');
    RETURN answer;
EXCEPTION WHEN ambiguous_column THEN
    RETURN 'refused';
END$$;
SELECT features, without_kind(features) FROM (VALUES
    ('sum(r) OVER (w ROWS_RANGE 7d PRECEDING)'),
    ('count(*) FILTER (WHERE r > 2) OVER w'),
    ('r - lag(r) OVER w AS change'),
    ('lag(r, 0) OVER w'),
    ('lag(u, 9, r) OVER w'),
    ('r AS copy, count(*) OVER w'),
    ($$sum(r) OVER (w RANGE BETWEEN '2 days' PRECEDING AND '0' PRECEDING)$$),
    ('count(*) OVER w, (SELECT sum(r) FROM events AS e WHERE e.u = events.u AND e.ts <= events.ts)'),
    ('r, count(*) OVER w'),
    ('lag(r) OVER w'),
    ('sum(r) OVER (w ROWS BETWEEN 5 PRECEDING AND 1 PRECEDING)'),
    ('sum(r) OVER (w ROWS 5 PRECEDING EXCLUDE CURRENT ROW)'),
    ('sum(r) OVER (w ROWS_RANGE BETWEEN 7d PRECEDING AND 2h PRECEDING)'),
    ($$sum(r) OVER (w RANGE BETWEEN '2 days' PRECEDING AND '2 hours' PRECEDING)$$),
    ('count(*) OVER (PARTITION BY r ORDER BY ts)'),
    ('r * 2 AS required')) AS cases (features);
SELECT without_kind('lag(total) OVER w', '(SELECT u, ts, sum(r) OVER (PARTITION BY u ORDER BY ts) AS total FROM events)');
SELECT create_feature_view('summed', 'SELECT sum(r) OVER (PARTITION BY u ORDER BY ts) FROM events'),
       create_feature_service('summed', '{summed}'), create_feature_service('summed', '{summed}', 'v2', kind => 'event') \gset
SELECT * FROM training_set('summed', 'rated');
SELECT * FROM training_set('summed', 'rated', kind => 'instant');
SELECT * FROM training_set('summed', 'rated', kind => 'event');
SELECT * FROM training_set('summed', 'rated', version => 'v2');
SELECT create_feature_view('lagged', 'SELECT lag(r) OVER (PARTITION BY u ORDER BY ts) FROM events'),
       create_feature_service('lagged', '{lagged}') \gset
SET client_min_messages = notice;
SELECT * FROM training_set('lagged', 'rated');
SET client_min_messages = warning;

-- An instant must not see the total of its own day.
SELECT create_derived_dataset('daily', $$SELECT u, date_trunc('day', ts) AS ts, sum(r) AS s FROM events GROUP BY 1, 2$$) \gset
SELECT create_feature_view('weekly', $$
    SELECT sum(s) OVER (w ROWS_RANGE 7d PRECEDING) AS with_today, lag(s) OVER w AS latest,
           sum(s) OVER (w ROWS_RANGE BETWEEN 7d PRECEDING AND 1d PRECEDING) AS before,
           sum(s) OVER (w RANGE BETWEEN '7 days' PRECEDING AND '1 day' PRECEDING) AS in_range
    FROM daily WINDOW w AS (PARTITION BY u ORDER BY ts)$$) \gset
SELECT create_feature_service('bad', '{weekly}', kind => 'instant');
SELECT create_feature_service('bad', '{weekly:latest}');
SELECT create_feature_service('days', '{weekly}', kind => 'event'),
       create_feature_service('past', '{weekly:before, weekly:in_range}', kind => 'instant') \gset
SELECT * FROM training_set('past', 'labels');

-- A dataset's new query cannot make a version look ahead, also through another dataset.
SELECT create_derived_dataset('near', 'SELECT u, ts, r::bigint AS s FROM events') \gset
SELECT create_derived_dataset('far', 'SELECT u, ts, s FROM near') \gset
SELECT create_feature_view('joined', 'SELECT s FROM events ASOF LEFT JOIN far ON far.u = events.u AND events.ts >= far.ts'),
       create_feature_service('joined', '{joined}', kind => 'instant') \gset
SELECT create_derived_dataset('far', 'SELECT u, ts, sum(r) OVER (PARTITION BY u) AS s FROM events', or_replace => true);
SELECT alter_derived_dataset('near', $$SELECT u, date_trunc('day', ts) AS ts, sum(r) AS s FROM events GROUP BY 1, 2$$);
SELECT * FROM training_set('joined', 'labels');
SELECT alter_derived_dataset('near', 'SELECT u, ts, r::bigint AS s FROM events WHERE r > 0');

CREATE VIEW source AS SELECT u, ts, r FROM events;
CREATE MATERIALIZED VIEW totals AS SELECT u, date_trunc('day', ts), sum(r) AS s FROM source GROUP BY 1, 2;
ALTER MATERIALIZED VIEW totals RENAME date_trunc TO day;
SELECT create_feature_view('today', 'SELECT s FROM events ASOF LEFT JOIN totals AS t ON t.u = events.u AND ts >= day'),
       create_feature_view('yesterday', $$SELECT s FROM events ASOF LEFT JOIN totals AS t ON t.u = events.u AND ts >= day + interval '1 day'$$) \gset
SELECT * FROM analyze_sql('TABLE today');
SELECT create_feature_service('bad', '{today}', kind => 'instant');
SELECT create_feature_service('yesterday', '{yesterday}', kind => 'instant') \gset
SELECT * FROM training_set('yesterday', 'labels');
CREATE OR REPLACE VIEW source AS SELECT u, ts, max(r) OVER () AS r FROM events;

-- Nor can a new query of a view that only a dataset reads, or of a dataset behind a materialized view.
CREATE VIEW raw AS SELECT u, ts, r::bigint AS s FROM events;
CREATE VIEW cleaned AS TABLE raw;
CREATE VIEW unrelated AS SELECT 1 AS n;
SELECT create_derived_dataset('lower', 'SELECT * FROM cleaned') \gset
CREATE MATERIALIZED VIEW middle AS TABLE lower;
SELECT create_derived_dataset('upper', 'TABLE middle') \gset
SELECT create_feature_view('chained', 'SELECT s FROM events ASOF LEFT JOIN upper ON upper.u = events.u AND events.ts >= upper.ts'),
       create_feature_service('chained', '{chained}', kind => 'instant') \gset
CREATE OR REPLACE VIEW raw AS SELECT u, ts, sum(r) OVER (PARTITION BY u) AS s FROM events;
CREATE OR REPLACE VIEW cleaned AS SELECT u, date_trunc('day', ts) AS ts, s, 1 AS added FROM raw;
SELECT alter_derived_dataset('lower', 'SELECT u, ts, sum(r) OVER (PARTITION BY u) AS s FROM events');
CREATE OR REPLACE VIEW raw AS SELECT u, ts, r::bigint AS s, 1 AS added FROM events WHERE r > 0;
BEGIN;
CREATE OR REPLACE VIEW unrelated AS SELECT 2 AS n;
SELECT relname FROM pg_locks JOIN pg_class ON oid = relation
WHERE pid = pg_backend_pid() AND relnamespace = 'stored_leaks'::regnamespace GROUP BY 1;
COMMIT;
SELECT create_feature_service('accepting', '{chained}', kind => 'instant', accept_leaks => '{s}'), drop_feature_service('chained') \gset
CREATE OR REPLACE VIEW raw AS SELECT u, ts, sum(r) OVER (PARTITION BY u) AS s, 1 AS added FROM events;

-- The name of an operator proves nothing.
CREATE TABLE users (u int PRIMARY KEY, age int);
CREATE SCHEMA odd;
CREATE FUNCTION odd.always(int, int) RETURNS boolean IMMUTABLE RETURN true;
CREATE OPERATOR odd.= (LEFTARG = int, RIGHTARG = int, FUNCTION = odd.always);
CREATE OPERATOR odd.< (LEFTARG = timestamp, RIGHTARG = timestamp, FUNCTION = timestamp_gt);
CREATE OPERATOR odd.+ (LEFTARG = timestamp, RIGHTARG = interval, FUNCTION = timestamp_mi_interval);
SELECT create_feature_view('aged', 'SELECT age FROM events LEFT JOIN users ON users.u OPERATOR(odd.=) events.u') \gset
SELECT create_feature_service('bad', '{aged}');
SELECT name, looks_ahead FROM analyze_sql($$
    SELECT (SELECT sum(r) FROM events AS e WHERE e.ts < events.ts) AS earlier,
           (SELECT sum(r) FROM events AS e WHERE e.ts OPERATOR(odd.<) events.ts) AS later,
           (SELECT sum(r) FROM events AS e WHERE e.ts <= (events.ts OPERATOR(odd.+) interval '1 day')) AS a_day_earlier
    FROM events$$);
DROP SCHEMA odd CASCADE;

DROP SCHEMA stored_leaks CASCADE;
