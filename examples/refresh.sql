-- Keeps the training set of training_set.sql up to date. Its schedule does that every six hours; this does not
-- wait. A refresh finds the users whose events have changed, and recomputes only their rows, from their whole
-- history.

-- Twenty more users subscribe.
INSERT INTO events
SELECT (SELECT max(event_id) FROM events) + row_number() OVER (),
       (SELECT max(occurred_at) FROM events) + interval '1 hour', 'web.formFilledOut', ROW(user_id)::identity
FROM (SELECT user_id FROM training_set WHERE subscribed = 0 ORDER BY user_id LIMIT 20) AS chosen;

-- One user's opened emails are erased.
DELETE FROM events
WHERE identity.user_id = (SELECT max(user_id) FROM training_set WHERE opens > 0)
  AND event_type = 'directMarketing.emailOpened';

SELECT status FROM feature_ext.refresh_derived_dataset('training_set') \gset

SELECT cause, mode, status, changed_entities AS changed_users, row_count, snapshots,
       round(1000 * extract(epoch FROM finished_at - started_at)) AS elapsed_ms
FROM feature_ext.derived_imports ORDER BY import_id;
SELECT count(*) AS training_rows, sum(subscribed) AS subscribers FROM training_set;
