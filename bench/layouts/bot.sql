-- One user has a third of the events.
CREATE TABLE events AS
SELECT CASE WHEN random() < 1 / 3.0 THEN 'bot' ELSE user_id END AS user_id, occurred_at, action, product, category, price
FROM public.events;
