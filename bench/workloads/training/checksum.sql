-- The running features, for one event of each user: the first that joins the newsletter, or else a random one.
-- Engines draw differently, so only the features of those who joined are compared.
SELECT count(*), count(*) FILTER (WHERE joined),
       sum(view_count * joined::int)::bigint,
       sum(view_minutes * joined::int)::bigint,
       sum(search_count * joined::int)::bigint,
       sum(search_minutes * joined::int)::bigint,
       sum(email_count * joined::int)::bigint,
       sum(email_minutes * joined::int)::bigint,
       sum(open_count * joined::int)::bigint,
       sum(open_minutes * joined::int)::bigint,
       sum(cart_count * joined::int)::bigint,
       sum(cart_minutes * joined::int)::bigint,
       sum(review_count * joined::int)::bigint,
       sum(review_minutes * joined::int)::bigint,
       sum(order_count * joined::int)::bigint,
       sum(order_minutes * joined::int)::bigint
