-- Days are numbered, and each day with events is repeated up to the next. That is faster than a join with all
-- days, and than arithmetic on timestamps.
WITH totals AS (
    SELECT user_id, (epoch_us(occurred_at) - 1) // 86400000000 + 1 AS number, sum(price) AS spent
    FROM events GROUP BY ALL
), runs AS (
    SELECT *, coalesce(lead(number) OVER (PARTITION BY user_id ORDER BY number),
                       (SELECT epoch_us(max(occurred_at)) // 86400000000 + 1 FROM events)) AS next_number
    FROM totals
)
SELECT user_id, make_timestamp(each_number * 86400000000) AS day,
       CASE WHEN each_number = number THEN spent END AS spent
FROM (SELECT *, unnest(range(number, next_number)) AS each_number FROM runs)
