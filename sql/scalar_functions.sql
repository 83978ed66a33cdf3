-- Scalar functions.

CREATE FUNCTION randn() RETURNS double precision
    AS 'MODULE_PATHNAME', 'feature_ext_randn' LANGUAGE c VOLATILE PARALLEL RESTRICTED;
COMMENT ON FUNCTION randn() IS 'random number from the standard normal distribution';

