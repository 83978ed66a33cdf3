SELECT user_id, occurred_at, distinct_count(product) OVER last_week AS products
FROM events
WINDOW last_week AS (PARTITION BY user_id ORDER BY occurred_at RANGE interval '7 days' PRECEDING)
