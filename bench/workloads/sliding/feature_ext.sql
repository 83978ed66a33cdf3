SELECT user_id, occurred_at,
    count(*) OVER last_hour AS hour_count, sum(price) OVER last_hour AS hour_sum, avg(price) OVER last_hour AS hour_avg,
    min(price) OVER last_hour AS hour_min, max(price) OVER last_hour AS hour_max,
    count(*) OVER last_day AS day_count, sum(price) OVER last_day AS day_sum, avg(price) OVER last_day AS day_avg,
    min(price) OVER last_day AS day_min, max(price) OVER last_day AS day_max,
    count(*) OVER last_week AS week_count, sum(price) OVER last_week AS week_sum, avg(price) OVER last_week AS week_avg,
    min(price) OVER last_week AS week_min, max(price) OVER last_week AS week_max,
    count(*) OVER last_month AS month_count, sum(price) OVER last_month AS month_sum, avg(price) OVER last_month AS month_avg,
    min(price) OVER last_month AS month_min, max(price) OVER last_month AS month_max
FROM events
WINDOW last_hour AS (PARTITION BY user_id ORDER BY occurred_at RANGE interval '1 hour' PRECEDING),
       last_day AS (PARTITION BY user_id ORDER BY occurred_at RANGE interval '1 day' PRECEDING),
       last_week AS (PARTITION BY user_id ORDER BY occurred_at RANGE interval '7 days' PRECEDING),
       last_month AS (PARTITION BY user_id ORDER BY occurred_at RANGE interval '30 days' PRECEDING)
