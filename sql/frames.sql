-- Not IMMUTABLE, or the planner would call it.
CREATE FUNCTION feature_ext.frame(clause text) RETURNS bigint
    AS 'MODULE_PATHNAME', 'feature_ext_frame' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.frame IS 'marks a window frame that only FeatureWindow can evaluate';

