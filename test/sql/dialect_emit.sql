-- EMIT: how it fits into a query, its plans and its errors. test_timelines.py checks its rows.
SET feature_ext.dialect = 'on';
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE TABLE visits (who text NOT NULL, ts timestamp NOT NULL, kind text NOT NULL, amount int);
INSERT INTO visits VALUES
    ('a', '2024-03-01 09:00', 'view', NULL), ('a', '2024-03-02 00:00', 'buy', 5), ('a', '2024-03-02 18:00', 'buy', 7),
    ('b', '2024-03-02 12:00', 'view', NULL), ('b', '2024-03-04 06:00', 'buy', 1);
CREATE TABLE people (who text, fullName text);
INSERT INTO people VALUES ('a', 'Ann'), ('b', 'Bob');
ANALYZE visits, people;

-- The purchase at midnight is a feature of that midnight, and a label of none but the one before.
CREATE VIEW training AS
SELECT who, ts, sum(amount) OVER w AS spent, time_between_previous_match(ts, kind = 'view', 'hours') OVER w AS idle,
       count(amount) OVER (w RANGE BETWEEN CURRENT ROW AND '1 day' FOLLOWING) AS label
FROM visits WINDOW w AS (PARTITION BY who ORDER BY ts) EMIT DAILY;
SELECT * FROM training ORDER BY who, ts;

-- A filter on the key cannot move the horizon, and unused columns take no ticks with them.
SELECT * FROM training WHERE who = 'a';
SELECT count(*) FROM training;
EXPLAIN (COSTS OFF) SELECT count(*) FROM training;

-- With a horizon of its own, the filter reaches the scan.
CREATE VIEW serving AS
SELECT who, ts, last_non_null(kind) OVER w AS kind, count(*) OVER (w ROWS SINCE DAILY) AS today
FROM visits WINDOW w AS (PARTITION BY who ORDER BY ts) EMIT AT '2024-03-02 20:00';
SELECT * FROM serving WHERE who = 'b';
EXPLAIN (COSTS OFF) SELECT * FROM serving WHERE who >= 'b';

-- CHANGED SINCE counts the frames of columns that nobody reads.
SELECT who FROM (SELECT who, count(*) OVER (w RANGE '2 days' PRECEDING) FROM visits
                 WINDOW w AS (PARTITION BY who ORDER BY ts) EMIT AT END CHANGED SINCE '2024-03-04') ORDER BY who;

-- A star, a join, and what the planner knows of columns: on a tick they are NULL all the same.
SELECT *, kind IS NULL AS is_tick
FROM (SELECT *, 1 AS one, coalesce(amount, 0) AS paid FROM visits) JOIN people USING (who)
WHERE kind = 'buy' AND who = 'a'
WINDOW w AS (PARTITION BY who ORDER BY ts) EMIT EVENTS, DAILY ORDER BY kind, ts;

-- The key and time may be expressions. Subqueries, sets, QUALIFY, DISTINCT and LIMIT see the ticks.
SELECT upper(who) AS userKey, ts::date AS day, who, count(*) OVER w, (SELECT ts::date - date '2024-03-01') AS days
FROM visits WINDOW w AS (PARTITION BY upper(who) ORDER BY ts::date) EMIT WEEKLY ORDER BY 1, 2;
WITH named AS (TABLE people)
SELECT DISTINCT ON (who) (SELECT fullName FROM named WHERE named.who = v.who), ts, unnest(collect(kind, 1) OVER w),
       sum(amount) OVER w AS total
FROM visits v WINDOW w AS (PARTITION BY who ORDER BY ts ROWS SINCE DAILY) QUALIFY total > 0 EMIT HOURLY, DAILY
ORDER BY who, ts DESC LIMIT 1;
SELECT who, ts, sum(amount) OVER w AS total, count_where(kind, kind = first_value(kind)) OVER w AS like_first
FROM visits WINDOW w AS (PARTITION BY who ORDER BY ts) EMIT (total > 5), WEEKLY QUALIFY who = 'a'
UNION ALL SELECT NULL, NULL, 0, 0 ORDER BY ts;

-- Times may be parameters, subqueries and columns of an outer query. An integer will do without a calendar.
PREPARE between_times AS
SELECT ts, count(*) OVER w FROM visits WINDOW w AS (ORDER BY ts) EMIT DAILY SINCE $1 UNTIL $2;
SET plan_cache_mode = force_generic_plan;
EXECUTE between_times('2024-03-04', '2024-03-05');
EXECUTE between_times(NULL, '2024-03-05');
RESET plan_cache_mode;
SELECT cut, total FROM (VALUES (timestamptz '2024-03-02'), ('2024-01-01'), ('2024-03-09')) AS cuts (cut),
    LATERAL (SELECT sum(amount) OVER w AS total FROM visits WINDOW w AS (ORDER BY ts)
             EMIT AT cut - INTERVAL 0 day CHANGED SINCE (SELECT min(ts) FROM visits));
SELECT amount, count(*) OVER (w RANGE 3 PRECEDING) FROM visits WINDOW w AS (ORDER BY amount) EMIT AT 8;

-- A limit that is finer than the clock lets in nothing beyond it.
SELECT amount, sum(amount) OVER w FROM visits WINDOW w AS (ORDER BY amount) EMIT AT 6.6;
SELECT amount FROM visits WINDOW w AS (ORDER BY amount) EMIT EVENTS SINCE 1.2::float8 UNTIL 6.9::real;
SELECT since, day FROM unnest('{2024-03-02 00:00, 2024-03-02 00:01}'::timestamptz[]) AS since,
    LATERAL (SELECT ts::date AS day FROM visits WINDOW w AS (ORDER BY ts::date)
             EMIT DAILY SINCE since UNTIL timestamp '2024-03-03 23:00');

-- An empty window has enough values for a min of 0.
SELECT ts, collect(amount, 2, 0) OVER w AS any_number, collect(amount, 2, 1) OVER w AS at_least_one
FROM visits WINDOW w AS (ORDER BY ts ROWS SINCE DAILY) EMIT DAILY;

-- Without ticks, any frame and any order of ties will do.
SELECT who, ts, count(*) OVER (w GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW) AS around,
       rank() OVER (PARTITION BY who ORDER BY ts, kind DESC), rank() OVER (PARTITION BY who ORDER BY ts, amount)
FROM visits WINDOW w AS (PARTITION BY who ORDER BY ts) EMIT EVENTS SINCE '2024-03-02' UNTIL '2024-03-03'
ORDER BY who, ts;

-- A day of a label is the session's, and has 23 hours here.
SET timezone = 'America/New_York';
SELECT t, count(*) OVER (w RANGE BETWEEN CURRENT ROW AND '1 day' FOLLOWING) AS label
FROM unnest('{2024-03-09 12:00, 2024-03-11 00:00, 2024-03-11 00:30}'::timestamptz[]) AS t
WINDOW w AS (ORDER BY t) EMIT DAILY AT TIME ZONE 'America/New_York';
SET timezone = 'UTC';

-- Templates, and tracked tables.
SELECT feature_ext.track('visits');
SELECT feature_ext.create_template('daily', $$
    CREATE TABLE daily AS SELECT *, sum(amount) OVER w FROM visits SNAPSHOT AS OF $snapshot
    WINDOW w AS (PARTITION BY who ORDER BY ts) EMIT DAILY SINCE $day UNTIL $day$$) IS NOT NULL AS created;
SELECT max(snapshot_id) AS snapshot FROM (SELECT history_meta('visits')) \gset
INSERT INTO visits VALUES ('a', '2024-03-01', 'buy', 100);
CALL feature_ext.run_template('daily', jsonb_build_object('snapshot', :snapshot, 'day', '2024-03-03'));
SELECT * FROM daily ORDER BY who;
SELECT feature_ext.drop_template('daily');

-- The word stays a name.
SELECT emit.a emit FROM (VALUES (1)) emit (a) WHERE a == 1;

\set VERBOSITY terse
\set timeline 'FROM visits WINDOW w AS (PARTITION BY who ORDER BY ts)'
SELECT 1 FROM visits EMIT DAILY;
SELECT 1 :timeline EMIT;
SELECT 1 :timeline EMIT SECONDLY;
SELECT 1 :timeline EMIT DAILY,;
SELECT 1 :timeline EMIT EVENTS, (true);
SELECT 1 :timeline EMIT WEEKLY, MONTHLY;
SELECT 1 :timeline EMIT DAILY SINCE;
SELECT 1 :timeline EMIT DAILY UNTIL '2024-03-03' SINCE '2024-03-01';
SELECT 1 :timeline EMIT AT END SINCE '2024-03-01';
SELECT 1 :timeline EMIT DAILY EMIT DAILY;
SELECT 1 :timeline EMIT (amount);
SELECT 1 :timeline EMIT AT ts;
SELECT 1 :timeline EMIT AT 5;
SELECT 1 :timeline EMIT AT 'infinity';
SELECT 1 :timeline EMIT DAILY AT TIME ZONE 'UTC';
SELECT 1 FROM visits WINDOW w AS (ORDER BY kind) EMIT AT END;
SELECT 1 FROM visits WINDOW w AS (ORDER BY ts DESC) EMIT AT END;
SELECT 1 FROM (VALUES (date '-infinity')) AS ends (d) WINDOW w AS (ORDER BY d) EMIT DAILY;
SELECT count(*) FROM visits GROUP BY ts WINDOW w AS (ORDER BY ts) EMIT DAILY;
SELECT count(*) OVER (ORDER BY ts) :timeline EMIT EVENTS;
SELECT count(*) OVER (PARTITION BY who) :timeline EMIT EVENTS;
SELECT count(*) OVER (PARTITION BY who ORDER BY ts, kind), count(*) OVER (PARTITION BY who ORDER BY ts, amount)
:timeline EMIT DAILY;
SELECT lag((SELECT kind)) OVER w :timeline EMIT DAILY;
SELECT 1 FROM people WINDOW w AS (UNION people ORDER BY length(who) ROWS 1 PRECEDING) EMIT AT END;
SELECT count_where(1, kind = min(kind)) OVER (w RANGE BETWEEN CURRENT ROW AND '1 day' FOLLOWING) :timeline EMIT DAILY;
SELECT feature_ext.tick_time(ts) FROM visits;
SELECT feature_ext.emit('SOMETIMES', ts, ts) OVER (ORDER BY ts) FROM visits;
\set VERBOSITY default
SELECT count(*) OVER (w ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING) :timeline EMIT DAILY;
SELECT count(*) OVER (w ROWS_RANGE 1d PRECEDING EXCLUDE CURRENT_TIME) :timeline EMIT AT END;
SELECT count(*) OVER (w RANGE BETWEEN '1 day' PRECEDING AND '1 day' FOLLOWING) :timeline EMIT DAILY;

SET client_min_messages = warning;
DROP TABLE visits, people, daily CASCADE;
