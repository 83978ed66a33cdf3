-- Each day with events is repeated up to the next.
WITH totals AS (
    SELECT user_id, date_trunc('day', occurred_at - interval '1 microsecond') + interval '1 day' AS day,
           sum(price) AS spent
    FROM events GROUP BY 1, 2
), runs AS (
    SELECT *, lead(day - interval '1 day', 1, (SELECT max(occurred_at) FROM events))
                  OVER (PARTITION BY user_id ORDER BY day) AS last_day
    FROM totals
)
SELECT user_id, each_day AS day, CASE WHEN each_day = day THEN spent END AS spent
FROM (SELECT *, generate_series(day, last_day, interval '1 day') AS each_day FROM runs) AS days
