-- The training set with no window: pick each user's event first, then aggregate what came before it.
SELECT user_id, picked_at, joined,
    count(*) FILTER (WHERE action = 'product_viewed') AS view_count,
    count(*) FILTER (WHERE action = 'search_submitted') AS search_count,
    count(*) FILTER (WHERE action = 'email_received') AS email_count,
    count(*) FILTER (WHERE action = 'email_opened') AS open_count,
    count(*) FILTER (WHERE action = 'cart_updated') AS cart_count,
    count(*) FILTER (WHERE action = 'review_read') AS review_count,
    count(*) FILTER (WHERE action = 'order_placed') AS order_count,
    floor(date_part('epoch', picked_at - max(occurred_at) FILTER (WHERE action = 'product_viewed')) / 60)::int
        AS view_minutes,
    floor(date_part('epoch', picked_at - max(occurred_at) FILTER (WHERE action = 'search_submitted')) / 60)::int
        AS search_minutes,
    floor(date_part('epoch', picked_at - max(occurred_at) FILTER (WHERE action = 'email_received')) / 60)::int
        AS email_minutes,
    floor(date_part('epoch', picked_at - max(occurred_at) FILTER (WHERE action = 'email_opened')) / 60)::int
        AS open_minutes,
    floor(date_part('epoch', picked_at - max(occurred_at) FILTER (WHERE action = 'cart_updated')) / 60)::int
        AS cart_minutes,
    floor(date_part('epoch', picked_at - max(occurred_at) FILTER (WHERE action = 'review_read')) / 60)::int
        AS review_minutes,
    floor(date_part('epoch', picked_at - max(occurred_at) FILTER (WHERE action = 'order_placed')) / 60)::int
        AS order_minutes
FROM events
JOIN (
    SELECT user_id, bool_or(action = 'newsletter_joined') AS joined,
        coalesce(min(occurred_at) FILTER (WHERE action = 'newsletter_joined'),
                 (array_agg(occurred_at))[1 + floor(random() * count(*))::int]) AS picked_at
    FROM events
    GROUP BY user_id
) AS picks USING (user_id)
WHERE occurred_at <= picked_at
GROUP BY user_id, picked_at, joined
