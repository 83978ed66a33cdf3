-- Feature views and feature services. Both are stored as views, which these functions mark.

CREATE FUNCTION feature_ext.feature_view(sql text, dialect text, is_deployed boolean) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN true;
COMMENT ON FUNCTION feature_ext.feature_view IS 'marks a feature view, and keeps its text as written';

-- Version 0.1.0 wrote this one.
CREATE FUNCTION feature_ext.service_version(keys record) RETURNS boolean
    AS 'MODULE_PATHNAME', 'feature_ext_service_version' LANGUAGE c STABLE;
COMMENT ON FUNCTION feature_ext.service_version IS 'marks the view that lists a version of a feature service';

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

CREATE FUNCTION feature_ext.feature_view_source(view regclass, OUT sql text, OUT dialect text)
    AS 'MODULE_PATHNAME', 'feature_ext_feature_view_source' LANGUAGE c STABLE STRICT;
COMMENT ON FUNCTION feature_ext.feature_view_source IS 'the text of a feature view';

CREATE FUNCTION feature_ext.service_columns(view regclass, OUT features text[], OUT keys text[])
    AS 'MODULE_PATHNAME', 'feature_ext_service_columns' LANGUAGE c STABLE STRICT;
COMMENT ON FUNCTION feature_ext.service_columns IS 'the features and keys of a version of a feature service';

CREATE VIEW feature_ext.view_references AS
SELECT DISTINCT view.oid::regclass AS relation, refclassid::regclass AS catalog, refobjid AS object
FROM pg_catalog.pg_depend
JOIN pg_catalog.pg_rewrite AS rule ON (classid, objid) = ('pg_catalog.pg_rewrite'::regclass::oid, rule.oid)
JOIN pg_catalog.pg_class AS view ON view.oid = ev_class
WHERE relkind = 'v' AND deptype = 'n' AND NOT pg_catalog.pg_is_other_temp_schema(relnamespace);
COMMENT ON VIEW feature_ext.view_references IS 'what each view names';

CREATE VIEW feature_ext.feature_views AS
SELECT relname::text AS name, relnamespace::regnamespace AS schema, source.sql, source.dialect,
       pg_catalog.obj_description(oid, 'pg_class') AS description, relowner::regrole AS owner, relation
FROM feature_ext.view_references
JOIN pg_catalog.pg_class ON oid = relation::oid, feature_ext.feature_view_source(relation) AS source
WHERE (catalog, object) = ('pg_catalog.pg_proc'::regclass, 'feature_ext.feature_view'::regproc::oid)
  AND source.sql IS NOT NULL;
COMMENT ON VIEW feature_ext.feature_views IS 'all feature views';

CREATE VIEW feature_ext.features AS
SELECT name AS view, schema, attname::text AS name, pg_catalog.format_type(atttypid, atttypmod) AS type,
       pg_catalog.col_description(attrelid, attnum) AS description
FROM feature_ext.feature_views
JOIN pg_catalog.pg_attribute ON attrelid = relation::oid;
COMMENT ON VIEW feature_ext.features IS 'the columns of all feature views';

CREATE VIEW feature_ext.feature_services AS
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
COMMENT ON VIEW feature_ext.feature_services IS 'all versions of all feature services';

CREATE VIEW feature_ext.deployments AS
SELECT name, schema, version, features,
       (SELECT pg_catalog.string_agg(view.sql, E';\n' ORDER BY view.name)
        FROM feature_ext.view_references AS used
        JOIN feature_ext.feature_views AS view ON view.relation::oid = used.object
        WHERE (used.relation, used.catalog) = (service.relation, 'pg_catalog.pg_class'::regclass)) AS sql,
       relation
FROM feature_ext.feature_services AS service
WHERE is_default;
COMMENT ON VIEW feature_ext.deployments IS 'what SHOW DEPLOYMENTS reads: the default version of each feature service';

GRANT SELECT ON feature_ext.view_references, feature_ext.feature_views, feature_ext.features,
                feature_ext.feature_services, feature_ext.deployments TO PUBLIC;

CREATE FUNCTION feature_ext.analyze_sql(sql text)
    RETURNS TABLE (name text, type text, looks_ahead boolean, caution text)
    AS 'MODULE_PATHNAME', 'feature_ext_analyze_sql' LANGUAGE c STABLE ROWS 20;
COMMENT ON FUNCTION feature_ext.analyze_sql IS 'the columns of a query, and how each might know the future';

CREATE FUNCTION feature_ext.create_feature_view(name text, sql text, description text = NULL,
                                                or_replace boolean = false) RETURNS void
    AS 'MODULE_PATHNAME', 'feature_ext_create_feature_view' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.create_feature_view IS 'saves a query as a view whose columns are features';

CREATE FUNCTION feature_ext.drop_feature_view(name text, if_exists boolean = false) RETURNS void
    AS 'MODULE_PATHNAME', 'feature_ext_drop_feature_view' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.drop_feature_view IS 'removes a feature view that no service uses';

CREATE FUNCTION feature_ext.create_feature_service(name text, features text[], version text = 'v1',
                                                   keys text[] = NULL, kind text = NULL, event_table regclass = NULL,
                                                   time_zone text = NULL, aliases jsonb = NULL,
                                                   max_age interval = NULL, accept_leaks text[] = NULL,
                                                   security text = 'invoker', or_replace boolean = false,
                                                   table_fields jsonb = NULL, pass_through text[] = NULL) RETURNS void
    AS 'MODULE_PATHNAME', 'feature_ext_create_feature_service' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.create_feature_service IS 'adds a version of a service, from views or view:column';

CREATE FUNCTION feature_ext.promote_feature_service(name text, version text) RETURNS void
    AS 'MODULE_PATHNAME', 'feature_ext_promote_feature_service' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.promote_feature_service IS 'makes a version the one that requests get by default';

CREATE FUNCTION feature_ext.drop_feature_service(name text, version text = NULL, if_exists boolean = false) RETURNS void
    AS 'MODULE_PATHNAME', 'feature_ext_drop_feature_service' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.drop_feature_service IS 'removes one version of a service, or all';

CREATE FUNCTION feature_ext.request(service text, input jsonb, version text = NULL) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'feature_ext_request' LANGUAGE c STABLE COST 2000;
COMMENT ON FUNCTION feature_ext.request IS 'the features for one request, or for each of an array';

CREATE FUNCTION feature_ext.training_set(service text, requests text, version text = NULL) RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'feature_ext_training_set' LANGUAGE c STABLE;
COMMENT ON FUNCTION feature_ext.training_set IS 'each row of a table or query, with the features of that request';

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

CREATE PROCEDURE feature_ext.deploy(name text, sql text, dialect text, if_not_exists boolean)
    AS 'MODULE_PATHNAME', 'feature_ext_deploy' LANGUAGE c;
COMMENT ON PROCEDURE feature_ext.deploy IS 'what DEPLOY runs';

CREATE PROCEDURE feature_ext.drop_deployment(name text, if_exists boolean)
    AS 'MODULE_PATHNAME', 'feature_ext_drop_deployment' LANGUAGE c;
COMMENT ON PROCEDURE feature_ext.drop_deployment IS 'what DROP DEPLOYMENT runs';

CREATE FUNCTION feature_ext.find_service(name text) RETURNS regclass
    AS 'MODULE_PATHNAME', 'feature_ext_find_service' LANGUAGE c STABLE;
COMMENT ON FUNCTION feature_ext.find_service IS 'the view of a service''s default version';
