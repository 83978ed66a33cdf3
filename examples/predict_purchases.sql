-- One example for each shopper and midnight: what was known then, and whether a purchase followed within a day.
-- predict_purchases.py fills the table `log`, and supplies the parameters.

CREATE TABLE examples AS
SELECT user_id, occurred_at AS midnight,
       count(*) FILTER (WHERE behavior = 'pv') OVER today AS views_today,
       count(*) FILTER (WHERE behavior = 'cart') OVER today AS carts_today,
       count(*) FILTER (WHERE behavior = 'fav') OVER today AS favourites_today,
       count(*) FILTER (WHERE behavior = 'buy') OVER today AS purchases_today,
       count(DISTINCT category_id) OVER today AS categories_today,
       count(*) FILTER (WHERE behavior = 'pv') OVER three_days AS views_in_3_days,
       count(*) FILTER (WHERE behavior = 'cart') OVER three_days AS carts_in_3_days,
       count(*) FILTER (WHERE behavior = 'buy') OVER three_days AS purchases_in_3_days,
       count(*) FILTER (WHERE behavior = 'cart') OVER (shopper ROWS SINCE (behavior = 'buy')) AS carts_since_purchase,
       avg((behavior = 'buy')::int::float8) OVER shopper AS purchase_share,
       extract(epoch FROM occurred_at - max(occurred_at) OVER shopper)::float8 / 3600 AS idle_hours,
       -- NULL where the log ends too soon to tell.
       count(*) FILTER (WHERE behavior = 'buy') OVER tomorrow > 0 AS buys
FROM (SELECT *, to_timestamp(epoch) AS occurred_at FROM log) AS events
WINDOW shopper AS (PARTITION BY user_id ORDER BY occurred_at),
       today AS (shopper ROWS SINCE DAILY AT TIME ZONE %(time_zone)s),
       three_days AS (shopper ROWS SLIDING 3 DAILY AT TIME ZONE %(time_zone)s),
       tomorrow AS (shopper RANGE BETWEEN CURRENT ROW AND '1 day' FOLLOWING)
QUALIFY buys IS NOT NULL
EMIT DAILY AT TIME ZONE %(time_zone)s SINCE %(since)s;

-- The model is tested on other shoppers than it learns from, and on later days. The last label that it learns
-- from is known by the first midnight of the test.
CREATE VIEW training_set AS
SELECT CASE WHEN is_held_out THEN 'test' ELSE 'train' END AS part, examples.*
FROM examples,
     LATERAL (SELECT md5(user_id) < '5' AS is_held_out) AS by_user,
     (SELECT max(midnight) - %(test_days)s * interval '1 day' AS last_to_learn FROM examples) AS by_time
WHERE is_held_out = (midnight > last_to_learn);
