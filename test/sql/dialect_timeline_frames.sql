-- ROWS SINCE and ROWS SLIDING: their spellings, stored form and errors. test_timelines.py checks the frames.
SET feature_ext.dialect = 'on';
SET datestyle = ISO;
SET timezone = 'America/Denver';
CREATE TABLE sales (id int, who text, ts timestamptz, amount int, closes boolean);
INSERT INTO sales VALUES
    (1, 'a', '2024-03-03 23:00+00', 1, false), (2, 'a', '2024-03-04 00:00+00', 2, true),
    (3, 'a', '2024-03-04 00:00+00', 4, false), (4, 'a', '2024-03-04 17:00+00', 8, NULL),
    (5, 'a', '2024-03-06 12:00+00', 16, true), (6, 'a', NULL, 32, false), (7, 'a', NULL, 64, false);

-- The session's time zone plays no part, and a condition does not reorder ties.
CREATE VIEW totals AS
SELECT id, sum(amount) OVER (w rows since daily) AS utc,
       sum(amount) OVER (w ROWS SINCE DAILY AT TIME ZONE 'Europe/Paris') AS paris,
       sum(amount) OVER (w ROWS SINCE WEEKLY) AS week,
       sum(amount) OVER (w ROWS SLIDING 3 DAILY) AS three,
       sum(amount) OVER (w ROWS SINCE (closes)) AS run,
       sum(amount) OVER (entity ORDER BY ts::date, id ROWS SLIDING 2 (amount IN (2, 4))) AS runs,
       sum(amount) OVER (ORDER BY closes, id ROWS SINCE (closes)) AS keyed
FROM sales WINDOW entity AS (PARTITION BY who), w AS (entity ORDER BY ts);
SELECT * FROM totals ORDER BY id;

SET feature_ext.dialect = off;
SET feature_ext.enable_feature_window = off;
SELECT pg_get_viewdef('totals') AS definition \gset
CREATE VIEW restored_totals AS :definition
(TABLE totals EXCEPT ALL TABLE restored_totals) UNION ALL (TABLE restored_totals EXCEPT ALL TABLE totals);
SELECT count(*) OVER (ORDER BY ts ROWS feature_ext.frame('SLIDING 0 DAILY') PRECEDING) FROM sales;
SELECT count(*) OVER (ORDER BY ts, id ROWS feature_ext.frame('SLIDING 1 CONDITION') PRECEDING) FROM sales;
RESET feature_ext.enable_feature_window;

-- Adobe's NULL order, its functions and OpenMLDB's, a star, a join and groups.
SET feature_ext.dialect = adobe;
SELECT id, count_cate(1, closes) OVER w AS kinds, time_between_previous_match(ts, closes, 'hours') OVER w AS hours,
       count(DISTINCT amount) OVER w AS amounts, first_value(id) OVER w AS first
FROM sales WINDOW w AS (ORDER BY ts ROWS SINCE WEEKLY) ORDER BY id;
SET feature_ext.dialect = 'on';
SELECT *, count(*) OVER (ORDER BY id ROWS SINCE (mark)) FROM sales JOIN (VALUES (1, true), (2, false), (3, false))
    AS marks (id, mark) USING (id) ORDER BY id;
SELECT ts::date AS day, sum(sum(amount)) OVER (ORDER BY ts::date ROWS SINCE (count(*) > 2)) FROM sales
GROUP BY 1 ORDER BY 1;

-- PostgreSQL's own frames may still use the words.
CREATE FUNCTION since(n int) RETURNS int RETURN n;
SELECT count(*) OVER (ORDER BY id ROWS since(1) PRECEDING) FROM sales WHERE id == 1;
DROP FUNCTION since;

SELECT rank() OVER (ORDER BY ts ROWS SINCE DAILY) FROM sales;
SELECT count(*) OVER (ROWS SINCE DAILY) FROM sales;
SELECT count(*) OVER (w ROWS SINCE (closes)) FROM sales WINDOW w AS (PARTITION BY who);
SELECT count(*) OVER (nowhere ROWS SINCE (closes)) FROM sales;
SELECT count(*) OVER (ORDER BY ts DESC ROWS SINCE (closes)) FROM sales;
SELECT count(*) OVER (ORDER BY id ROWS SINCE DAILY) FROM sales;
SELECT count(*) OVER (ORDER BY ts::date ROWS SINCE HOURLY) FROM sales;
SELECT count(*) OVER (ORDER BY ts::timestamp ROWS SINCE DAILY AT TIME ZONE 'UTC') FROM sales;
SELECT count(*) OVER (ORDER BY ts ROWS SINCE DAILY AT TIME ZONE 'Mars') FROM sales;
SELECT count(*) OVER (ORDER BY ts ROWS SINCE DAILY AT TIME ZONE who) FROM sales;
SELECT count(*) OVER (ORDER BY ts ROWS SINCE (amount)) FROM sales;
SELECT count(*) OVER (ORDER BY ts ROWS SINCE closes) FROM sales;
SELECT count(*) OVER (ORDER BY ts ROWS SLIDING 0 DAILY) FROM sales;
SELECT count(*) OVER (ORDER BY ts ROWS SLIDING 9999999999 DAILY) FROM sales;
SELECT count(*) OVER (ORDER BY ts ROWS SINCE DAILY EXCLUDE TIES) FROM sales;
SELECT count(*) OVER (UNION sales ORDER BY ts ROWS SINCE DAILY) FROM sales;

-- The ends of time.
SELECT t, count(*) OVER (w ROWS SINCE YEARLY AT TIME ZONE 'Europe/Paris') AS since,
       count(*) OVER (w ROWS SLIDING 2147483647 YEARLY) AS sliding
FROM unnest('{4714-11-24 00:00+00 BC, 294276-06-01 00:00+00, 294276-12-31 23:59+00}'::timestamptz[]) AS t
WINDOW w AS (ORDER BY t);
SELECT count(*) OVER (ORDER BY t ROWS SINCE DAILY) FROM (VALUES (timestamp 'infinity')) AS ends (t);

DROP TABLE sales CASCADE;
