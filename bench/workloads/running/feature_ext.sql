SELECT user_id, occurred_at,
    count(*) FILTER (WHERE action = 'product_viewed') OVER so_far AS view_count,
    count(*) FILTER (WHERE action = 'search_submitted') OVER so_far AS search_count,
    count(*) FILTER (WHERE action = 'email_received') OVER so_far AS email_count,
    count(*) FILTER (WHERE action = 'email_opened') OVER so_far AS open_count,
    count(*) FILTER (WHERE action = 'cart_updated') OVER so_far AS cart_count,
    count(*) FILTER (WHERE action = 'review_read') OVER so_far AS review_count,
    count(*) FILTER (WHERE action = 'order_placed') OVER so_far AS order_count,
    time_between_previous_match(occurred_at, action = 'product_viewed', 'minutes') OVER so_far
        AS view_minutes,
    time_between_previous_match(occurred_at, action = 'search_submitted', 'minutes') OVER so_far
        AS search_minutes,
    time_between_previous_match(occurred_at, action = 'email_received', 'minutes') OVER so_far
        AS email_minutes,
    time_between_previous_match(occurred_at, action = 'email_opened', 'minutes') OVER so_far
        AS open_minutes,
    time_between_previous_match(occurred_at, action = 'cart_updated', 'minutes') OVER so_far
        AS cart_minutes,
    time_between_previous_match(occurred_at, action = 'review_read', 'minutes') OVER so_far
        AS review_minutes,
    time_between_previous_match(occurred_at, action = 'order_placed', 'minutes') OVER so_far
        AS order_minutes
FROM events
WINDOW so_far AS (PARTITION BY user_id ORDER BY occurred_at ROWS UNBOUNDED PRECEDING)
