-- Events by day and action, of the users who searched and then ordered within one session.
SELECT count(*), sum(events)::bigint, sum(events * events)::bigint,
       sum(events * length(action) * (day - date '2024-02-29'))::bigint
