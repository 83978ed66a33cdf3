-- An aggregate in two steps, for groups that span Citus's shards. See src/functions/aggregates/partial_states.h.

CREATE FUNCTION feature_ext.partial_add(internal, regprocedure, VARIADIC "any") RETURNS internal
    AS 'MODULE_PATHNAME', 'feature_ext_partial_add' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.partial_add IS 'aggregate transition function';

CREATE FUNCTION feature_ext.partial_states(internal) RETURNS bytea[]
    AS 'MODULE_PATHNAME', 'feature_ext_partial_states' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.partial_states IS 'aggregate final function';

CREATE AGGREGATE feature_ext.array_agg(aggregate regprocedure, VARIADIC arguments "any") (
    STYPE = internal, SFUNC = feature_ext.partial_add, FINALFUNC = feature_ext.partial_states, PARALLEL = SAFE);
COMMENT ON AGGREGATE feature_ext.array_agg(regprocedure, VARIADIC "any") IS
    'an array that holds the partial state of an aggregate';

CREATE FUNCTION feature_ext.combine_states(states bytea[], aggregate regprocedure, result_type anyelement,
                                           VARIADIC argument_types "any") RETURNS anyelement
    AS 'MODULE_PATHNAME', 'feature_ext_combine_states' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.combine_states IS 'the result of an aggregate, from its partial states';
