-- The user id is a field of a composite column.
CREATE TYPE identity AS (tenant text, user_id text);
CREATE TABLE stored AS SELECT ROW('shop', user_id)::identity AS who, occurred_at, action FROM public.events;
CREATE VIEW events AS SELECT (who).user_id, occurred_at, action FROM stored;
