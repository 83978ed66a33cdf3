-- Keeps the training set of training_set.sql up to date. Each run finds the users who have new events, and
-- recomputes only their rows, from their whole history.

SELECT feature_ext.track('events') \gset

SELECT feature_ext.create_template('update_training_set', $sql$
    $$ BEGIN
        SET @users = SELECT array_agg(DISTINCT identity.user_id) FROM events SNAPSHOT SINCE LAST RUN;
        DELETE FROM training_set WHERE user_id = ANY (@users);
        INSERT INTO training_set SELECT * FROM training_rows WHERE user_id = ANY (@users);
    END $$
$sql$) \gset

SET client_min_messages = warning;
CALL feature_ext.wait_for_query(feature_ext.submit_query(template => 'update_training_set', name => 'all users'));

-- Twenty more users subscribe.
INSERT INTO events
SELECT (SELECT max(event_id) FROM events) + row_number() OVER (),
       (SELECT max(occurred_at) FROM events) + interval '1 hour', 'web.formFilledOut', ROW(user_id)::identity
FROM (SELECT user_id FROM training_set WHERE subscribed = 0 ORDER BY user_id LIMIT 20) AS chosen;

CALL feature_ext.wait_for_query(feature_ext.submit_query(template => 'update_training_set', name => 'new events'));
RESET client_min_messages;

SELECT snapshot_generation AS generation, output_record_count AS new_events FROM history_meta('events');
SELECT name AS job, state, row_count AS rows_deleted_and_inserted, elapsed_ms
FROM feature_ext.queries ORDER BY created_at;
SELECT count(*) AS training_rows, sum(subscribed) AS subscribers FROM training_set;
