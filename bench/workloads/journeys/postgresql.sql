-- Only searches, orders and the starts of sessions go on to the second window.
WITH gaps AS (
    SELECT user_id, occurred_at, action,
        (occurred_at - lag(occurred_at) OVER (PARTITION BY user_id ORDER BY occurred_at) <= interval '30 minutes')
            IS NOT TRUE AS opens_session
    FROM events
), steps AS (
    SELECT user_id, action, opens_session, lag(action) OVER (PARTITION BY user_id ORDER BY occurred_at) AS before
    FROM gaps
    WHERE opens_session OR action IN ('search_submitted', 'order_placed')
), buyers AS MATERIALIZED (
    SELECT DISTINCT user_id
    FROM steps
    WHERE before = 'search_submitted' AND action = 'order_placed' AND NOT opens_session
)
SELECT occurred_at::date AS day, action, count(*) AS events
FROM events JOIN buyers USING (user_id)
GROUP BY 1, 2
