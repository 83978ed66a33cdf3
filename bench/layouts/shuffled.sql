-- The events are stored in no order.
CREATE TABLE events AS SELECT * FROM public.events ORDER BY random();
