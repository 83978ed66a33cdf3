SELECT user_id, occurred_at,
    count(*) FILTER (WHERE action = 'product_viewed') OVER so_far AS view_count,
    count(*) FILTER (WHERE action = 'search_submitted') OVER so_far AS search_count,
    count(*) FILTER (WHERE action = 'email_received') OVER so_far AS email_count,
    count(*) FILTER (WHERE action = 'email_opened') OVER so_far AS open_count,
    count(*) FILTER (WHERE action = 'cart_updated') OVER so_far AS cart_count,
    count(*) FILTER (WHERE action = 'review_read') OVER so_far AS review_count,
    count(*) FILTER (WHERE action = 'order_placed') OVER so_far AS order_count,
    floor(date_part('epoch', occurred_at - max(occurred_at) FILTER (WHERE action = 'product_viewed') OVER so_far) / 60)::int
        AS view_minutes,
    floor(date_part('epoch', occurred_at - max(occurred_at) FILTER (WHERE action = 'search_submitted') OVER so_far) / 60)::int
        AS search_minutes,
    floor(date_part('epoch', occurred_at - max(occurred_at) FILTER (WHERE action = 'email_received') OVER so_far) / 60)::int
        AS email_minutes,
    floor(date_part('epoch', occurred_at - max(occurred_at) FILTER (WHERE action = 'email_opened') OVER so_far) / 60)::int
        AS open_minutes,
    floor(date_part('epoch', occurred_at - max(occurred_at) FILTER (WHERE action = 'cart_updated') OVER so_far) / 60)::int
        AS cart_minutes,
    floor(date_part('epoch', occurred_at - max(occurred_at) FILTER (WHERE action = 'review_read') OVER so_far) / 60)::int
        AS review_minutes,
    floor(date_part('epoch', occurred_at - max(occurred_at) FILTER (WHERE action = 'order_placed') OVER so_far) / 60)::int
        AS order_minutes
FROM events
WINDOW so_far AS (PARTITION BY user_id ORDER BY occurred_at ROWS UNBOUNDED PRECEDING)
