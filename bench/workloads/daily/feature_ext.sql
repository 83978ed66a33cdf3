SELECT user_id, occurred_at AS day, sum(price) OVER today AS spent
FROM events
WINDOW today AS (PARTITION BY user_id ORDER BY occurred_at ROWS SINCE DAILY)
EMIT DAILY
