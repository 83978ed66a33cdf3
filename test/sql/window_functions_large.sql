-- Under WindowAgg, time stays linear when a partition spills and is read in several places at once.
-- Each query takes under a second; walking the file between those places would take many minutes.
SET feature_ext.enable_feature_window = off;
SET work_mem = '64kB';
SET statement_timeout = '1min';

CREATE TEMP TABLE events AS
SELECT id, timestamp '2024-01-01' + id * interval '1 second' AS ts FROM generate_series(0, 49999) AS id;

SELECT count(*) FILTER (WHERE (back).value = id - 20000) AS back,
       count(*) FILTER (WHERE (touch).value = greatest(id - 10000, 0)) AS touch
FROM (SELECT id, previous(id, 20000, true) OVER w AS back,
             attribution_first_touch_exp_timeout(ts, '', id, 10000) OVER w AS touch
      FROM events WINDOW w AS (ORDER BY id ROWS BETWEEN 30000 PRECEDING AND 15000 FOLLOWING)) AS computed;

SELECT count(*) FILTER (WHERE seconds = id - (id / 10000 + 1) * 10000) AS next_group
FROM (SELECT id, time_between_next_match(ts, id % 10000 = 0)
                     OVER (ORDER BY id / 10000 GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE GROUP) AS seconds
      FROM events) AS computed;

-- Reads that keep stepping back use up every cursor.
SELECT count(*) FILTER (WHERE earlier = id - 2 * (id % 50)) AS stepping_back
FROM (SELECT id, at(id, 2 * (id % 50)) OVER (ORDER BY id) AS earlier FROM events) AS computed;

-- Cursors do not pile up from one partition to the next.
SELECT count(*) FILTER (WHERE (later).value = id + 1) AS small_partitions
FROM (SELECT id, next(id) OVER (PARTITION BY id / 2 ORDER BY id) AS later
      FROM generate_series(0, 399999) AS id) AS computed;
