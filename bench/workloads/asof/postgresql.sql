-- With no index, a lateral subquery would read all events for each event. A self-join can use a window instead.
SELECT price, last_value(price) OVER before AS earlier_price
FROM events
WINDOW before AS (PARTITION BY user_id ORDER BY occurred_at
                  RANGE BETWEEN UNBOUNDED PRECEDING AND interval '1 hour' PRECEDING)
