-- This has the advantage of knowing the categories in advance.
SELECT user_id, occurred_at, concat_ws(',',
    'audio:' || nullif(count(*) FILTER (WHERE category = 'audio') OVER last_week, 0),
    'books:' || nullif(count(*) FILTER (WHERE category = 'books') OVER last_week, 0),
    'clothes:' || nullif(count(*) FILTER (WHERE category = 'clothes') OVER last_week, 0),
    'food:' || nullif(count(*) FILTER (WHERE category = 'food') OVER last_week, 0),
    'games:' || nullif(count(*) FILTER (WHERE category = 'games') OVER last_week, 0),
    'garden:' || nullif(count(*) FILTER (WHERE category = 'garden') OVER last_week, 0),
    'health:' || nullif(count(*) FILTER (WHERE category = 'health') OVER last_week, 0),
    'home:' || nullif(count(*) FILTER (WHERE category = 'home') OVER last_week, 0),
    'shoes:' || nullif(count(*) FILTER (WHERE category = 'shoes') OVER last_week, 0),
    'toys:' || nullif(count(*) FILTER (WHERE category = 'toys') OVER last_week, 0)) AS counts
FROM events
WINDOW last_week AS (PARTITION BY user_id ORDER BY occurred_at RANGE interval '7 days' PRECEDING)
