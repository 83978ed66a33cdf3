-- The tables of schema feature_ext take no part in logical replication.

CREATE FUNCTION feature_ext.exclude_from_replication() RETURNS void
    AS 'MODULE_PATHNAME', 'feature_ext_exclude_from_replication' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.exclude_from_replication() IS
    'keeps the extension''s tables out of publications and subscriptions';
REVOKE ALL ON FUNCTION feature_ext.exclude_from_replication() FROM PUBLIC;

CREATE FUNCTION feature_ext.follow_replication_command() RETURNS event_trigger
    AS 'MODULE_PATHNAME', 'feature_ext_follow_replication_command' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.follow_replication_command() IS
    'does what exclude_from_replication does, for a new table or subscription';

CREATE EVENT TRIGGER feature_ext_replication ON ddl_command_end
    WHEN TAG IN ('CREATE TABLE', 'ALTER TABLE', 'CREATE SUBSCRIPTION', 'ALTER SUBSCRIPTION')
    EXECUTE FUNCTION feature_ext.follow_replication_command();
COMMENT ON EVENT TRIGGER feature_ext_replication IS 'keeps the extension''s tables out of logical replication';
ALTER EVENT TRIGGER feature_ext_replication ENABLE ALWAYS;

-- The planner hook calls one of these in place of pg_get_publication_tables, so everybody may execute them. Both forms
-- exist on every version: that function gained a column in PostgreSQL 16, and pg_upgrade keeps ours as they are.
CREATE FUNCTION feature_ext.published_tables(
    internal, OUT pubid oid, OUT relid oid, OUT attrs int2vector, OUT qual pg_node_tree) RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'feature_ext_published_tables' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.published_tables IS 'a publication''s tables, without the extension''s';
CREATE FUNCTION feature_ext.published_tables_15(
    internal, OUT relid oid, OUT attrs int2vector, OUT qual pg_node_tree) RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'feature_ext_published_tables' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.published_tables_15 IS 'published_tables for PostgreSQL 15';
GRANT EXECUTE ON FUNCTION feature_ext.published_tables, feature_ext.published_tables_15 TO PUBLIC;

SELECT feature_ext.exclude_from_replication();
