SELECT user_id, occurred_at, count_cate(product, category) OVER last_week AS counts
FROM events
WINDOW last_week AS (PARTITION BY user_id ORDER BY occurred_at RANGE interval '7 days' PRECEDING)
