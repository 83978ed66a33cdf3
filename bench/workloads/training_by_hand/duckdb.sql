-- The training set with no window: pick each user's event first, then aggregate what came before it.
SELECT user_id, picked_at, joined,
    count(*) FILTER (WHERE action = 'product_viewed') AS view_count,
    count(*) FILTER (WHERE action = 'search_submitted') AS search_count,
    count(*) FILTER (WHERE action = 'email_received') AS email_count,
    count(*) FILTER (WHERE action = 'email_opened') AS open_count,
    count(*) FILTER (WHERE action = 'cart_updated') AS cart_count,
    count(*) FILTER (WHERE action = 'review_read') AS review_count,
    count(*) FILTER (WHERE action = 'order_placed') AS order_count,
    date_sub('minute', max(occurred_at) FILTER (WHERE action = 'product_viewed'), picked_at)
        AS view_minutes,
    date_sub('minute', max(occurred_at) FILTER (WHERE action = 'search_submitted'), picked_at)
        AS search_minutes,
    date_sub('minute', max(occurred_at) FILTER (WHERE action = 'email_received'), picked_at)
        AS email_minutes,
    date_sub('minute', max(occurred_at) FILTER (WHERE action = 'email_opened'), picked_at)
        AS open_minutes,
    date_sub('minute', max(occurred_at) FILTER (WHERE action = 'cart_updated'), picked_at)
        AS cart_minutes,
    date_sub('minute', max(occurred_at) FILTER (WHERE action = 'review_read'), picked_at)
        AS review_minutes,
    date_sub('minute', max(occurred_at) FILTER (WHERE action = 'order_placed'), picked_at)
        AS order_minutes
FROM events
JOIN (
    SELECT user_id, bool_or(action = 'newsletter_joined') AS joined,
        coalesce(min(occurred_at) FILTER (WHERE action = 'newsletter_joined'),
                 arg_min(occurred_at, random())) AS picked_at
    FROM events
    GROUP BY user_id
) AS picks USING (user_id)
WHERE occurred_at <= picked_at
GROUP BY user_id, picked_at, joined
