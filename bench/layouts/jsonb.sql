-- The user id is a field of a jsonb column.
CREATE TABLE stored AS
SELECT jsonb_build_object('product', product, 'user_id', user_id) AS details, occurred_at, action FROM public.events;
CREATE VIEW events AS SELECT details ->> 'user_id' AS user_id, occurred_at, action FROM stored;
