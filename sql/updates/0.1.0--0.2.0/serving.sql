-- Feature services.

CREATE FUNCTION feature_ext.service_contract(keys record, tables record, kind text, event_table regclass,
                                             is_event_table_named boolean, time_zone text, max_age interval,
                                             accept_leaks text[], owner_search_path text,
                                             pass_through text[]) RETURNS boolean
    AS 'MODULE_PATHNAME', 'feature_ext_service_version' LANGUAGE c STABLE;
COMMENT ON FUNCTION feature_ext.service_contract IS 'marks a version of a feature service, and keeps its contract';

CREATE FUNCTION feature_ext.service_terms(view regclass, OUT kind text, OUT event_table regclass,
                                          OUT is_event_table_named boolean, OUT key_fields text[],
                                          OUT time_fields text[], OUT fields text[], OUT time_zone text,
                                          OUT aliases jsonb, OUT max_age interval, OUT accept_leaks text[],
                                          OUT security text, OUT pass_through text[])
    AS 'MODULE_PATHNAME', 'feature_ext_service_terms' LANGUAGE c STABLE STRICT;
COMMENT ON FUNCTION feature_ext.service_terms IS 'the contract of a version of a feature service';

CREATE OR REPLACE VIEW feature_ext.feature_services AS
SELECT name, relnamespace::regnamespace AS schema, pg_catalog.substring(relname::text, '[^@]*$') AS version,
       EXISTS (SELECT FROM feature_ext.view_references AS pointer
               JOIN pg_catalog.pg_class AS class ON class.oid = pointer.relation::oid
               WHERE (pointer.catalog, pointer.object) = ('pg_catalog.pg_class'::regclass, service.oid)
                 AND (class.relname::text, class.relnamespace) = (name || '@'::text, service.relnamespace))
           AS is_default,
       features, keys, relowner::regrole AS owner, relation, terms.*,
       (SELECT pg_catalog.jsonb_object_agg(used.object::regclass::text,
                                           coalesce(source.sql, pg_catalog.pg_get_viewdef(used.object)))
        FROM feature_ext.view_references AS used
        LEFT JOIN feature_ext.feature_views AS source ON source.relation::oid = used.object
        WHERE (used.relation, used.catalog) = (service.oid::regclass, 'pg_catalog.pg_class'::regclass)
          AND used.object <> service.oid
          AND EXISTS (SELECT FROM pg_catalog.pg_class WHERE (oid, relkind) = (used.object, 'v'))) AS queries
FROM feature_ext.view_references
JOIN pg_catalog.pg_class AS service ON oid = relation::oid,
     pg_catalog.substring(relname::text, '^(.*)@') AS name, feature_ext.service_columns(relation),
     feature_ext.service_terms(relation) AS terms
WHERE catalog = 'pg_catalog.pg_proc'::regclass
  AND object IN ('feature_ext.service_version'::regproc::oid, 'feature_ext.service_contract'::regproc::oid)
  AND features IS NOT NULL;

CALL feature_ext.set_parameter_types('create_feature_service',
    'text, text[], text, text[], text, regclass, text, jsonb, interval, text[], text, boolean, jsonb, text[]');
CREATE OR REPLACE FUNCTION feature_ext.create_feature_service(
    name text, features text[], version text = 'v1', keys text[] = NULL, kind text = NULL, event_table regclass = NULL,
    time_zone text = NULL, aliases jsonb = NULL, max_age interval = NULL, accept_leaks text[] = NULL,
    security text = 'invoker', or_replace boolean = false, table_fields jsonb = NULL, pass_through text[] = NULL)
    RETURNS void AS 'MODULE_PATHNAME', 'feature_ext_create_feature_service' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.create_feature_service IS 'adds a version of a service, from views or view:column';

-- Stored views depend on the first training_set, so it cannot gain arguments. With these, any of version, kind and
-- as_of may be left out. As a domain, a kind loses to a version where a call fits both.
CREATE DOMAIN feature_ext.request_kind AS text;
COMMENT ON DOMAIN feature_ext.request_kind IS 'event, instant or stored';

CREATE FUNCTION feature_ext.training_set(service text, requests text, kind feature_ext.request_kind,
                                         as_of timestamptz = NULL) RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'feature_ext_training_set' LANGUAGE c STABLE;
COMMENT ON FUNCTION feature_ext.training_set(text, text, feature_ext.request_kind, timestamptz) IS
    'a training set of new events, of instants or of stored events';

CREATE FUNCTION feature_ext.training_set(service text, requests text, version text,
                                         kind feature_ext.request_kind, as_of timestamptz = NULL) RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'feature_ext_training_set' LANGUAGE c STABLE;
COMMENT ON FUNCTION feature_ext.training_set(text, text, text, feature_ext.request_kind, timestamptz) IS
    'a training set of that kind, by that version';

CREATE FUNCTION feature_ext.training_set(service text, requests text, as_of timestamptz) RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'feature_ext_training_set' LANGUAGE c STABLE;
COMMENT ON FUNCTION feature_ext.training_set(text, text, timestamptz) IS
    'a training set from the tables as they stood at a time';

CREATE FUNCTION feature_ext.training_set(service text, requests text, version text,
                                         as_of timestamptz) RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'feature_ext_training_set' LANGUAGE c STABLE;
COMMENT ON FUNCTION feature_ext.training_set(text, text, text, timestamptz) IS
    'a training set as of that time, by that version';

CALL feature_ext.set_parameter_types('create_feature_view', 'text, text, text, boolean');
CREATE OR REPLACE FUNCTION feature_ext.create_feature_view(name text, sql text, description text = NULL,
                                                           or_replace boolean = false) RETURNS void
    AS 'MODULE_PATHNAME', 'feature_ext_create_feature_view' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.create_feature_view IS 'saves a query as a view whose columns are features';

CALL feature_ext.set_parameter_types('drop_feature_view', 'text, boolean');
CREATE OR REPLACE FUNCTION feature_ext.drop_feature_view(name text, if_exists boolean = false) RETURNS void
    AS 'MODULE_PATHNAME', 'feature_ext_drop_feature_view' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.drop_feature_view IS 'removes a feature view that no service uses';

CALL feature_ext.set_parameter_types('drop_feature_service', 'text, text, boolean');
CREATE OR REPLACE FUNCTION feature_ext.drop_feature_service(
    name text, version text = NULL, if_exists boolean = false)
    RETURNS void AS 'MODULE_PATHNAME', 'feature_ext_drop_feature_service' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.drop_feature_service IS 'removes one version of a service, or all';
