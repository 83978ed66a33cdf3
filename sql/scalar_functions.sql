-- Scalar functions.

CREATE FUNCTION @extschema@.randn() RETURNS double precision
    AS 'MODULE_PATHNAME', 'feature_ext_randn' LANGUAGE c VOLATILE PARALLEL RESTRICTED;
COMMENT ON FUNCTION @extschema@.randn() IS 'random number from the standard normal distribution';

CREATE FUNCTION @extschema@.table_exists(name text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'feature_ext_table_exists' LANGUAGE c STABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION @extschema@.table_exists(text) IS 'whether a table or view has this name, in any case';

