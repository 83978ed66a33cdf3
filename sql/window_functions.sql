-- Window functions.

CREATE FUNCTION feature_ext.window_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'feature_ext_window_support' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.window_support(internal) IS 'planner support for the window functions';

-- A time is declared as anyelement so that a number gets an error that says what to do.

CREATE FUNCTION @extschema@.time_between_previous_match(ts anyelement, condition boolean, unit text DEFAULT 'seconds')
    RETURNS integer AS 'MODULE_PATHNAME', 'feature_ext_time_between_previous_match'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT feature_ext.window_support;
COMMENT ON FUNCTION @extschema@.time_between_previous_match(anyelement, boolean, text)
    IS 'time since the latest row that meets the condition';

CREATE FUNCTION @extschema@.time_between_next_match(ts anyelement, condition boolean, unit text DEFAULT 'seconds')
    RETURNS integer AS 'MODULE_PATHNAME', 'feature_ext_time_between_next_match'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT feature_ext.window_support;
COMMENT ON FUNCTION @extschema@.time_between_next_match(anyelement, boolean, text)
    IS 'time until the next row that meets the condition, as a negative number';

CREATE TYPE feature_ext.session_place AS (timestamp_diff bigint, num integer, is_new boolean, depth integer);
COMMENT ON TYPE feature_ext.session_place IS 'where a row lies among the sessions of its partition';

-- An untyped timeout resolves to this overload, since drivers and templates pass a number as an untyped string.
CREATE FUNCTION @extschema@.sess_timeout(ts anyelement, seconds double precision)
    RETURNS feature_ext.session_place AS 'MODULE_PATHNAME', 'feature_ext_sess_timeout'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT feature_ext.window_support;
COMMENT ON FUNCTION @extschema@.sess_timeout(anyelement, double precision) IS 'sessions that end at a longer gap';

CREATE FUNCTION @extschema@.sess_timeout(ts anyelement, timeout feature_ext.duration)
    RETURNS feature_ext.session_place AS 'MODULE_PATHNAME', 'feature_ext_sess_timeout'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT feature_ext.window_support;
COMMENT ON FUNCTION @extschema@.sess_timeout(anyelement, feature_ext.duration) IS 'sessions that end at a longer gap';

CREATE FUNCTION @extschema@.sess_start_if(ts anyelement, condition boolean)
    RETURNS feature_ext.session_place AS 'MODULE_PATHNAME', 'feature_ext_sess_start_if'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT feature_ext.window_support;
COMMENT ON FUNCTION @extschema@.sess_start_if(anyelement, boolean) IS 'sessions that start at a row that meets the condition';

CREATE FUNCTION @extschema@.sess_end_if(ts anyelement, condition boolean)
    RETURNS feature_ext.session_place AS 'MODULE_PATHNAME', 'feature_ext_sess_end_if'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT feature_ext.window_support;
COMMENT ON FUNCTION @extschema@.sess_end_if(anyelement, boolean) IS 'sessions that end at a row that meets the condition';

CREATE FUNCTION @extschema@.at(v anyelement, n bigint)
    RETURNS anyelement AS 'MODULE_PATHNAME', 'feature_ext_at'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT feature_ext.window_support;
COMMENT ON FUNCTION @extschema@.at(anyelement, bigint) IS 'value n rows before the current row, whatever the frame';

CREATE FUNCTION @extschema@.first_value(v anyelement, skip_nulls boolean)
    RETURNS anyelement AS 'MODULE_PATHNAME', 'feature_ext_first_value'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT feature_ext.window_support;
COMMENT ON FUNCTION @extschema@.first_value(anyelement, boolean) IS 'first value of the frame, or the first that is not NULL';

CREATE FUNCTION @extschema@.last_value(v anyelement, skip_nulls boolean)
    RETURNS anyelement AS 'MODULE_PATHNAME', 'feature_ext_last_value'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT feature_ext.window_support;
COMMENT ON FUNCTION @extschema@.last_value(anyelement, boolean) IS 'last value of the frame, or the last that is not NULL';

-- What the dialect's IGNORE NULLS becomes.

CREATE FUNCTION feature_ext.lag_ignore_nulls(v anyelement, n integer DEFAULT 1)
    RETURNS anyelement AS 'MODULE_PATHNAME', 'feature_ext_lag_ignore_nulls'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT feature_ext.window_support;
COMMENT ON FUNCTION feature_ext.lag_ignore_nulls(anyelement, integer)
    IS 'lag with IGNORE NULLS';

CREATE FUNCTION feature_ext.lag_ignore_nulls(v anycompatible, n integer, otherwise anycompatible)
    RETURNS anycompatible AS 'MODULE_PATHNAME', 'feature_ext_lag_ignore_nulls'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT feature_ext.window_support;
COMMENT ON FUNCTION feature_ext.lag_ignore_nulls(anycompatible, integer, anycompatible)
    IS 'lag with IGNORE NULLS and a default';

CREATE FUNCTION feature_ext.lead_ignore_nulls(v anyelement, n integer DEFAULT 1)
    RETURNS anyelement AS 'MODULE_PATHNAME', 'feature_ext_lead_ignore_nulls'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT feature_ext.window_support;
COMMENT ON FUNCTION feature_ext.lead_ignore_nulls(anyelement, integer)
    IS 'lead with IGNORE NULLS';

CREATE FUNCTION feature_ext.lead_ignore_nulls(v anycompatible, n integer, otherwise anycompatible)
    RETURNS anycompatible AS 'MODULE_PATHNAME', 'feature_ext_lead_ignore_nulls'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT feature_ext.window_support;
COMMENT ON FUNCTION feature_ext.lead_ignore_nulls(anycompatible, integer, anycompatible)
    IS 'lead with IGNORE NULLS and a default';

CREATE FUNCTION feature_ext.nth_value_ignore_nulls(v anyelement, n integer)
    RETURNS anyelement AS 'MODULE_PATHNAME', 'feature_ext_nth_value_ignore_nulls'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT feature_ext.window_support;
COMMENT ON FUNCTION feature_ext.nth_value_ignore_nulls(anyelement, integer)
    IS 'nth_value with IGNORE NULLS';

-- The rest return composite values. A composite type cannot be polymorphic, so there is one type, and one
-- overload, for each type of value and of time. Every kind of number is listed: one that was not would be
-- cast to double precision.
DO $$
DECLARE
    installation_schema CONSTANT regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'feature_ext');
    declare_type CONSTANT text :=
        'CREATE TYPE feature_ext.%1$s AS (%2$s); COMMENT ON TYPE feature_ext.%1$s IS %3$L';
    -- Name, arguments, their types alone, result type, comment, schema.
    declare_function CONSTANT text := $sql$
        CREATE FUNCTION %6$s.%1$s(%2$s) RETURNS feature_ext.%4$s AS 'MODULE_PATHNAME', 'feature_ext_%1$s'
            LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT feature_ext.window_support;
        COMMENT ON FUNCTION %6$s.%1$s(%3$s) IS %5$L$sql$;
    value_type text;
    time_type text;
    result_type text;
    shift record;
    touch record;
    overloads text[] := '{}';
    overload text[];
BEGIN
    FOREACH value_type IN ARRAY
        '{text, int2, int4, int8, float4, float8, numeric, bool, date, timestamp, timestamptz, uuid}'::text[]
    LOOP
        result_type := format('shifted_%s', value_type);
        EXECUTE format(declare_type, result_type, format('value %s', value_type), 'result of previous and next');
        FOR shift IN SELECT * FROM (VALUES ('previous', 'back'), ('next', 'ahead')) AS shifts (name, way) LOOP
            EXECUTE format(
                declare_function, shift.name,
                format('key %s, shift bigint DEFAULT 1, ignore_nulls boolean DEFAULT false', value_type),
                format('%s, bigint, boolean', value_type),
                result_type, format('key from a number of rows %s', shift.way), installation_schema);
        END LOOP;

        FOREACH time_type IN ARRAY '{timestamp, timestamptz, date}'::text[] LOOP
            result_type := format('touch_%s_%s', value_type, time_type);
            EXECUTE format(
                declare_type, result_type,
                format('name text, value %s, "timestamp" %s, fraction float8', value_type, time_type),
                'result of the attribution functions');
            overloads := array_cat(overloads, ARRAY[[time_type, value_type, result_type]]);
        END LOOP;
    END LOOP;

    -- Calls with other types find this overload, which refuses them with a hint.
    overloads := array_cat(overloads, ARRAY[['anyelement', '"any"', 'touch_text_timestamp']]);

    FOREACH overload SLICE 1 IN ARRAY overloads LOOP
        FOR touch IN
            SELECT *
            FROM (VALUES ('first'), ('last')) AS ends (which),
                 (VALUES ('', '', '', 'in the frame'),
                         ('_exp_if', ', condition boolean, exp_before boolean DEFAULT false', ', boolean, boolean',
                          'between the rows that meet the condition'),
                         ('_exp_timeout', ', seconds float8', ', float8', 'within that many seconds'))
                     AS expiries (suffix, arguments, types, scope)
        LOOP
            EXECUTE format(
                declare_function, format('attribution_%s_touch%s', touch.which, touch.suffix),
                format('ts %s, label text, channel_value %s%s', overload[1], overload[2], touch.arguments),
                format('%s, text, %s%s', overload[1], overload[2], touch.types),
                overload[3], format('%s touch %s', touch.which, touch.scope), installation_schema);
        END LOOP;
    END LOOP;
END
$$;

