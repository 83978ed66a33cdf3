-- Text has the collation that an ICU database gives it.
CREATE TABLE events AS
SELECT user_id COLLATE "en-US-x-icu", occurred_at, action COLLATE "en-US-x-icu", product, category, price
FROM public.events;
