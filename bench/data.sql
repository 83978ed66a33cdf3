-- Sixty days of a shop's events, stored in time order: psql -v rows=2000000 -f data.sql
--
-- Twenty visits are under way at any time, each of ten events around one product. A user has five visits on
-- average, but a few users have hundreds. No two events share a time, so that every engine orders them alike.

SET seed = 0.5;

CREATE TEMP TABLE visits AS
SELECT visit,
       md5(floor(power(random(), 2) * :rows / 50)::text) AS user_id,
       floor(power(random(), 3) * 20000)::int AS first_product
FROM generate_series(0, :rows / 10 + 20) AS visit;

CREATE TEMP TABLE draws AS
SELECT n / 200 * 20 + n % 20 AS visit,
       timestamp '2024-03-01' + (n + 0.9 * random()) / :rows * interval '60 days' AS occurred_at,
       random() AS action_draw,
       floor(power(random(), 2) * 6)::int AS product_offset
FROM generate_series(0, :rows - 1) AS n;

CREATE TABLE events AS
SELECT user_id,
       occurred_at,
       (ARRAY['product_viewed', 'search_submitted', 'email_received', 'email_opened', 'cart_updated',
              'review_read', 'order_placed', 'newsletter_joined'])
           [width_bucket(action_draw, '{0, 0.4, 0.55, 0.72, 0.8, 0.9, 0.97, 0.997}'::float8[])] AS action,
       'sku-' || product AS product,
       (ARRAY['audio', 'books', 'clothes', 'food', 'games', 'garden', 'health', 'home', 'shoes', 'toys'])
           [1 + product % 10] AS category,
       (99 + product * 7919 % 20000) / 100::float8 AS price
FROM draws JOIN visits USING (visit), LATERAL (SELECT first_product + product_offset) AS chosen (product)
ORDER BY occurred_at;

VACUUM (FREEZE, ANALYZE) events;
