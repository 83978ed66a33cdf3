-- Window functions.

CREATE FUNCTION feature_ext.window_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'feature_ext_window_support' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.window_support(internal) IS 'planner support for the window functions';

-- A time is declared as anyelement so that a number gets an error that says what to do.

CREATE FUNCTION time_between_previous_match(ts anyelement, condition boolean, unit text DEFAULT 'seconds')
    RETURNS integer AS 'MODULE_PATHNAME', 'feature_ext_time_between_previous_match'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT feature_ext.window_support;
COMMENT ON FUNCTION time_between_previous_match(anyelement, boolean, text)
    IS 'time since the latest row that meets the condition';

CREATE FUNCTION time_between_next_match(ts anyelement, condition boolean, unit text DEFAULT 'seconds')
    RETURNS integer AS 'MODULE_PATHNAME', 'feature_ext_time_between_next_match'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT feature_ext.window_support;
COMMENT ON FUNCTION time_between_next_match(anyelement, boolean, text)
    IS 'time until the next row that meets the condition, as a negative number';

