-- The log of requests to feature services.

CREATE TABLE feature_ext.stored_requests (
    logged_at timestamptz DEFAULT pg_catalog.clock_timestamp(),
    id uuid DEFAULT pg_catalog.gen_random_uuid(),
    relation regclass NOT NULL, -- the version's view
    caller name NOT NULL, -- only a record, which may outlast the role
    time_zone text NOT NULL,
    input jsonb NOT NULL,
    answer jsonb NOT NULL,
    PRIMARY KEY (logged_at, id)
);
COMMENT ON TABLE feature_ext.stored_requests IS 'all logged requests; read it through feature_ext.request_log';

SELECT pg_catalog.pg_extension_config_dump('feature_ext.stored_requests',
    'WHERE relation IN (SELECT oid FROM pg_catalog.pg_class WHERE relpersistence <> ''t'')');

CREATE TRIGGER guard BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON feature_ext.stored_requests
    EXECUTE FUNCTION feature_ext.refuse_other_writers();

CREATE FUNCTION feature_ext.request_log_start() RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'feature_ext_request_log_start' LANGUAGE c STABLE;
COMMENT ON FUNCTION feature_ext.request_log_start IS 'the time up to which logged requests have expired';

CREATE VIEW feature_ext.request_log WITH (security_barrier) AS
SELECT id, logged_at, pg_catalog.substring(relname::text, '^(.*)@') AS service, relnamespace::regnamespace AS schema,
       pg_catalog.substring(relname::text, '[^@]*$') AS version, caller, time_zone, input, answer
FROM feature_ext.stored_requests
JOIN pg_catalog.pg_class ON oid = relation::oid
WHERE pg_catalog.pg_has_role(relowner, 'USAGE') AND logged_at > feature_ext.request_log_start();
COMMENT ON VIEW feature_ext.request_log IS 'the logged requests to the services of your roles';
GRANT SELECT ON feature_ext.request_log TO PUBLIC;

CREATE FUNCTION feature_ext.log_request(service text, input jsonb, version text = NULL) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'feature_ext_log_request' LANGUAGE c COST 2000;
COMMENT ON FUNCTION feature_ext.log_request IS 'answers as request does, and records that in request_log';

CREATE FUNCTION feature_ext.request_report(service text, version text = NULL, since timestamptz = NULL,
                                           max_requests integer = 10000)
    RETURNS TABLE (feature text, requests bigint, null_share float8, compared bigint, difference_share float8)
    AS 'MODULE_PATHNAME', 'feature_ext_request_report' LANGUAGE c STABLE ROWS 20;
COMMENT ON FUNCTION feature_ext.request_report IS
    'for each feature, the shares of logged answers that were NULL, and that would differ today';
