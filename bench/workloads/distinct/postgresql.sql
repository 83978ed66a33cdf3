-- Windows take no DISTINCT, so keep a balance: a product is added when it has not been seen for a week, and
-- taken off a week after it was last seen.
WITH sightings AS (
    SELECT user_id, occurred_at,
        (lag(occurred_at) OVER same_product >= occurred_at - interval '7 days') IS NOT TRUE AS enters,
        (lead(occurred_at) OVER same_product <= occurred_at + interval '7 days') IS NOT TRUE AS leaves
    FROM events
    WINDOW same_product AS (PARTITION BY user_id, product ORDER BY occurred_at)
), changes AS (
    SELECT user_id, occurred_at, enters::int AS change FROM sightings
    UNION ALL
    SELECT user_id, occurred_at + interval '7 days', -1 FROM sightings WHERE leaves
)
SELECT user_id, occurred_at, products
FROM (
    SELECT *, sum(change) OVER (PARTITION BY user_id ORDER BY occurred_at, change DESC ROWS UNBOUNDED PRECEDING)
        AS products
    FROM changes
) AS balances
WHERE change >= 0
