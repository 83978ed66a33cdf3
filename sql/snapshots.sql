-- Tracked tables and their snapshots.

-- A type of our own, so that dropping the extension gives each table its old shape back.
CREATE DOMAIN feature_ext.stamp AS bigint;
COMMENT ON DOMAIN feature_ext.stamp IS 'names the transaction that wrote a row of a tracked table';

-- Unlike transaction ids, these numbers mean the same after a dump and restore.
CREATE SEQUENCE feature_ext.stamps;
COMMENT ON SEQUENCE feature_ext.stamps IS 'numbers transactions that write tracked tables, and their commits';
SELECT pg_catalog.nextval('feature_ext.stamps');

CREATE SEQUENCE feature_ext.snapshot_ids;
COMMENT ON SEQUENCE feature_ext.snapshot_ids IS 'numbers the snapshots of all tables';

-- src/snapshots/catalog.cpp knows the order of these tables' columns.
CREATE TABLE feature_ext.tracked_tables (
    relation regclass PRIMARY KEY,
    history regclass NOT NULL,
    first_snapshot_id bigint NOT NULL
);
COMMENT ON TABLE feature_ext.tracked_tables IS 'tables that have snapshots, and where their old rows are';

CREATE TABLE feature_ext.unsealed_commits (
    relation regclass,
    commit_order bigint,
    stamp bigint NOT NULL,
    committed_at timestamptz NOT NULL,
    row_count bigint NOT NULL,
    byte_count bigint NOT NULL,
    rewrote boolean NOT NULL,
    PRIMARY KEY (relation, commit_order)
);
COMMENT ON TABLE feature_ext.unsealed_commits IS 'writes to tracked tables that have no snapshot id yet';

CREATE TABLE feature_ext.snapshots (
    relation regclass,
    id bigint,
    stamp bigint NOT NULL,
    committed_at timestamptz NOT NULL,
    row_count bigint NOT NULL,
    byte_count bigint NOT NULL,
    rewrote boolean NOT NULL,
    parent_id bigint NOT NULL,
    generation bigint NOT NULL,
    highest_stamp bigint NOT NULL,
    rows_so_far bigint NOT NULL,
    PRIMARY KEY (relation, id)
);
COMMENT ON TABLE feature_ext.snapshots IS 'writes to tracked tables, in their final order';

CREATE TRIGGER guard BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON feature_ext.tracked_tables
    EXECUTE FUNCTION feature_ext.refuse_other_writers();
CREATE TRIGGER guard BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON feature_ext.unsealed_commits
    EXECUTE FUNCTION feature_ext.refuse_other_writers();
CREATE TRIGGER guard BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON feature_ext.snapshots
    EXECUTE FUNCTION feature_ext.refuse_other_writers();

SELECT pg_catalog.pg_extension_config_dump('feature_ext.stamps', '');
SELECT pg_catalog.pg_extension_config_dump('feature_ext.snapshot_ids', '');
SELECT pg_catalog.pg_extension_config_dump('feature_ext.tracked_tables', '');
SELECT pg_catalog.pg_extension_config_dump('feature_ext.unsealed_commits', '');
SELECT pg_catalog.pg_extension_config_dump('feature_ext.snapshots', '');

CREATE FUNCTION feature_ext.track(relation regclass) RETURNS void
    AS 'MODULE_PATHNAME', 'feature_ext_track' LANGUAGE c STRICT;
COMMENT ON FUNCTION feature_ext.track(regclass) IS 'makes a snapshot of each later write to a table';

CREATE FUNCTION feature_ext.untrack(relation regclass) RETURNS void
    AS 'MODULE_PATHNAME', 'feature_ext_untrack' LANGUAGE c STRICT;
COMMENT ON FUNCTION feature_ext.untrack(regclass) IS 'stops tracking a table, and erases its history';

CREATE FUNCTION feature_ext.expire_snapshots(relation regclass, older_than feature_ext.duration) RETURNS bigint
    AS 'MODULE_PATHNAME', 'feature_ext_expire_snapshots' LANGUAGE c STRICT;
COMMENT ON FUNCTION feature_ext.expire_snapshots IS
    'erases old snapshots and the rows that only they hold, and counts the snapshots';

CREATE FUNCTION @extschema@.history_meta(relation regclass)
    RETURNS TABLE (snapshot_generation integer, made_current_at timestamptz, snapshot_id bigint,
                   parent_id bigint, is_current_ancestor boolean, is_current boolean,
                   output_record_count bigint, output_byte_size bigint)
    AS 'MODULE_PATHNAME', 'feature_ext_history_meta' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION @extschema@.history_meta(regclass) IS 'the snapshots of a tracked table';

-- The same function, beside track() and expire_snapshots(). Its argument types are the same, so a call is never
-- ambiguous: the schema that comes first on the search path wins.
CREATE FUNCTION feature_ext.history_meta(relation regclass)
    RETURNS TABLE (snapshot_generation integer, made_current_at timestamptz, snapshot_id bigint,
                   parent_id bigint, is_current_ancestor boolean, is_current boolean,
                   output_record_count bigint, output_byte_size bigint)
    AS 'MODULE_PATHNAME', 'feature_ext_history_meta' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION feature_ext.history_meta(regclass) IS 'the snapshots of a tracked table';

-- A bound is an id, or text that holds an id, HEAD or TAIL. The planner hook replaces these calls.
CREATE FUNCTION @extschema@.snapshot_as_of(relation anyelement, last bigint) RETURNS SETOF anyelement
    AS 'MODULE_PATHNAME', 'feature_ext_snapshot_as_of' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION @extschema@.snapshot_as_of(anyelement, bigint) IS 'a table''s rows at a snapshot';

CREATE FUNCTION @extschema@.snapshot_as_of(relation anyelement, last text) RETURNS SETOF anyelement
    AS 'MODULE_PATHNAME', 'feature_ext_snapshot_as_of' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION @extschema@.snapshot_as_of(anyelement, text) IS 'a table''s rows at a snapshot';

CREATE FUNCTION @extschema@.snapshot_since(relation anyelement, after bigint) RETURNS SETOF anyelement
    AS 'MODULE_PATHNAME', 'feature_ext_snapshot_since' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION @extschema@.snapshot_since(anyelement, bigint) IS 'rows written after a snapshot';

CREATE FUNCTION @extschema@.snapshot_since(relation anyelement, after text) RETURNS SETOF anyelement
    AS 'MODULE_PATHNAME', 'feature_ext_snapshot_since' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION @extschema@.snapshot_since(anyelement, text) IS 'rows written after a snapshot';

CREATE FUNCTION @extschema@.snapshot_between(relation anyelement, after bigint, last bigint) RETURNS SETOF anyelement
    AS 'MODULE_PATHNAME', 'feature_ext_snapshot_between' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION @extschema@.snapshot_between(anyelement, bigint, bigint) IS 'rows written between two snapshots';

CREATE FUNCTION @extschema@.snapshot_between(relation anyelement, after bigint, last text) RETURNS SETOF anyelement
    AS 'MODULE_PATHNAME', 'feature_ext_snapshot_between' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION @extschema@.snapshot_between(anyelement, bigint, text) IS 'rows written between two snapshots';

CREATE FUNCTION @extschema@.snapshot_between(relation anyelement, after text, last bigint) RETURNS SETOF anyelement
    AS 'MODULE_PATHNAME', 'feature_ext_snapshot_between' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION @extschema@.snapshot_between(anyelement, text, bigint) IS 'rows written between two snapshots';

CREATE FUNCTION @extschema@.snapshot_between(relation anyelement, after text, last text) RETURNS SETOF anyelement
    AS 'MODULE_PATHNAME', 'feature_ext_snapshot_between' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION @extschema@.snapshot_between(anyelement, text, text) IS 'rows written between two snapshots';

CREATE FUNCTION feature_ext.removed_between(relation anyelement, after bigint, last bigint) RETURNS SETOF anyelement
    AS 'MODULE_PATHNAME', 'feature_ext_removed_between' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION feature_ext.removed_between(anyelement, bigint, bigint) IS 'rows replaced or deleted';

-- The functions that the replacement of those calls uses. See src/snapshots/read_query.h.
CREATE FUNCTION feature_ext.snapshot_slice(relation regclass, after text, last text, removed boolean) RETURNS bigint[]
    AS 'MODULE_PATHNAME', 'feature_ext_snapshot_slice' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION feature_ext.snapshot_slice(regclass, text, text, boolean) IS 'the stamps that a read wants';

CREATE FUNCTION feature_ext.in_slice_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'feature_ext_in_slice_support' LANGUAGE c IMMUTABLE STRICT;
COMMENT ON FUNCTION feature_ext.in_slice_support(internal) IS 'gives in_slice its selectivity and index conditions';

CREATE FUNCTION feature_ext.in_slice(slice bigint[], written bigint, removed bigint, share float8) RETURNS boolean
    AS 'MODULE_PATHNAME', 'feature_ext_in_slice' LANGUAGE c IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE
    SUPPORT feature_ext.in_slice_support;
COMMENT ON FUNCTION feature_ext.in_slice(bigint[], bigint, bigint, float8) IS 'whether a read wants a row';

-- The column default and the trigger conditions that track() puts on a table. current_stamp is declared stable,
-- because a volatile default would make COPY insert its rows one by one.
CREATE FUNCTION feature_ext.current_stamp() RETURNS feature_ext.stamp
    AS 'MODULE_PATHNAME', 'feature_ext_current_stamp' LANGUAGE c STABLE;
COMMENT ON FUNCTION feature_ext.current_stamp() IS 'the stamp of this transaction';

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

-- A dump of version 0.1.0 has triggers with these three conditions. Each is replaced as soon as it is restored.
CREATE FUNCTION feature_ext.note_new_row(oid, feature_ext.stamp) RETURNS boolean
    AS 'MODULE_PATHNAME', 'feature_ext_note_new_row' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.note_new_row(oid, feature_ext.stamp) IS
    'trigger condition that checks and counts a new row, and says whether to measure it';

CREATE FUNCTION feature_ext.measure_new_row(oid, record) RETURNS boolean
    AS 'MODULE_PATHNAME', 'feature_ext_measure_new_row' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.measure_new_row(oid, record) IS 'trigger condition that adds up the sizes of new rows';

CREATE FUNCTION feature_ext.keep_old_row(oid, record, feature_ext.stamp) RETURNS boolean
    AS 'MODULE_PATHNAME', 'feature_ext_keep_old_row' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.keep_old_row(oid, record, feature_ext.stamp) IS
    'trigger condition that copies a replaced or deleted row to the history';

CREATE FUNCTION feature_ext.track_change() RETURNS trigger
    AS 'MODULE_PATHNAME', 'feature_ext_track_change' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.track_change() IS 'stamps an updated row, and copies truncated rows to the history';

CREATE FUNCTION feature_ext.guard_history() RETURNS event_trigger
    AS 'MODULE_PATHNAME', 'feature_ext_guard_history' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.guard_history() IS 'follows or refuses commands that change tracked tables';

CREATE EVENT TRIGGER feature_ext_command_start ON ddl_command_start EXECUTE FUNCTION feature_ext.guard_history();
CREATE EVENT TRIGGER feature_ext_command_end ON ddl_command_end EXECUTE FUNCTION feature_ext.guard_history();
CREATE EVENT TRIGGER feature_ext_table_rewrite ON table_rewrite EXECUTE FUNCTION feature_ext.guard_history();
COMMENT ON EVENT TRIGGER feature_ext_command_start IS 'guards the history of tracked tables';
COMMENT ON EVENT TRIGGER feature_ext_command_end IS 'guards the history of tracked tables';
COMMENT ON EVENT TRIGGER feature_ext_table_rewrite IS 'guards the history of tracked tables';
ALTER EVENT TRIGGER feature_ext_command_start ENABLE ALWAYS;
ALTER EVENT TRIGGER feature_ext_command_end ENABLE ALWAYS;
ALTER EVENT TRIGGER feature_ext_table_rewrite ENABLE ALWAYS;
