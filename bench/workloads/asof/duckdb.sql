SELECT e.price, earlier.price AS earlier_price
FROM events AS e
ASOF LEFT JOIN events AS earlier
    ON e.user_id = earlier.user_id AND e.occurred_at - interval '1 hour' >= earlier.occurred_at
