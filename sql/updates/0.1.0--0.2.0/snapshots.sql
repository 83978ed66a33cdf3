-- Tracked tables get new triggers, and history_meta gets a second name in schema feature_ext.

CREATE FUNCTION feature_ext.history_meta(relation regclass)
    RETURNS TABLE (snapshot_generation integer, made_current_at timestamptz, snapshot_id bigint,
                   parent_id bigint, is_current_ancestor boolean, is_current boolean,
                   output_record_count bigint, output_byte_size bigint)
    AS 'MODULE_PATHNAME', 'feature_ext_history_meta' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION feature_ext.history_meta(regclass) IS 'the snapshots of a tracked table';

CREATE FUNCTION feature_ext.note_insert(oid, tid, feature_ext.stamp) RETURNS boolean
    AS 'MODULE_PATHNAME', 'feature_ext_note_insert' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.note_insert(oid, tid, feature_ext.stamp) IS
    'trigger condition that checks and counts a new row';

CREATE FUNCTION feature_ext.note_update(oid, tid, tid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'feature_ext_note_update' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.note_update(oid, tid, tid) IS
    'trigger condition that copies a changed row to the history';

CREATE FUNCTION feature_ext.note_delete(oid, tid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'feature_ext_note_delete' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.note_delete(oid, tid) IS 'trigger condition that copies a deleted row to the history';

CREATE FUNCTION feature_ext.update_tracking(regclass) RETURNS void
    AS 'MODULE_PATHNAME', 'feature_ext_update_tracking' LANGUAGE c STRICT;
SELECT feature_ext.update_tracking(relation) FROM feature_ext.tracked_tables ORDER BY relation;
DROP FUNCTION feature_ext.update_tracking(regclass);
