-- What other systems' date and time functions become. A timestamp with no zone is in UTC.

CREATE FUNCTION feature_ext.utc(t timestamp) RETURNS timestamp
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN t;
COMMENT ON FUNCTION feature_ext.utc(timestamp) IS 'the time in UTC';

CREATE FUNCTION feature_ext.utc(t timestamptz) RETURNS timestamp
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN t AT TIME ZONE 'UTC';
COMMENT ON FUNCTION feature_ext.utc(timestamptz) IS 'the time in UTC';

CREATE FUNCTION feature_ext.utc(d date) RETURNS timestamp
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN d::timestamp;
COMMENT ON FUNCTION feature_ext.utc(date) IS 'the start of the day';

CREATE FUNCTION feature_ext.time_field(field text, t timestamp) RETURNS integer
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN pg_catalog.floor(pg_catalog.date_part(field, t));
COMMENT ON FUNCTION feature_ext.time_field IS 'date_part, as a whole number';

-- In two steps, since multiplying an interval is exact only up to 53 bits.
CREATE FUNCTION feature_ext.from_epoch(n bigint, per_second bigint) RETURNS timestamp
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    RETURN timestamp 'epoch' + (n / per_second)::float8 * interval '1 second'
        + (n % per_second * 1000000 / per_second)::float8 * interval '1 microsecond';
COMMENT ON FUNCTION feature_ext.from_epoch IS 'the time in UTC that is n fractions of a second after 1970 began';

CREATE FUNCTION feature_ext.local_from_millis(n bigint) RETURNS timestamp
    LANGUAGE sql STABLE STRICT PARALLEL SAFE RETURN (feature_ext.from_epoch(n, 1000) AT TIME ZONE 'UTC')::timestamp;
COMMENT ON FUNCTION feature_ext.local_from_millis IS 'the time in the session''s zone for milliseconds since 1970';
