-- For each event: how often each action has happened so far, and the minutes since it last did.
SELECT count(*),
       sum(view_count)::bigint, sum(view_minutes)::bigint,
       sum(search_count)::bigint, sum(search_minutes)::bigint,
       sum(email_count)::bigint, sum(email_minutes)::bigint,
       sum(open_count)::bigint, sum(open_minutes)::bigint,
       sum(cart_count)::bigint, sum(cart_minutes)::bigint,
       sum(review_count)::bigint, sum(review_minutes)::bigint,
       sum(order_count)::bigint, sum(order_minutes)::bigint
