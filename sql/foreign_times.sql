-- What other systems' date and time functions become. A timestamp with no zone is in UTC. Functions with CASE are
-- not STRICT, so that they can be inlined.

CREATE FUNCTION feature_ext.utc(timestamp) RETURNS timestamp
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN $1;
COMMENT ON FUNCTION feature_ext.utc(timestamp) IS 'the time in UTC';

CREATE FUNCTION feature_ext.utc(timestamptz) RETURNS timestamp
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN $1 AT TIME ZONE 'UTC';
COMMENT ON FUNCTION feature_ext.utc(timestamptz) IS 'the time in UTC';

CREATE FUNCTION feature_ext.utc(date) RETURNS timestamp
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN $1::timestamp;
COMMENT ON FUNCTION feature_ext.utc(date) IS 'the start of the day';

CREATE FUNCTION feature_ext.utc(text) RETURNS timestamp
    AS 'MODULE_PATHNAME', 'feature_ext_utc_of_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.utc(text) IS 'the time in UTC, or NULL if the text is not ISO 8601';

CREATE FUNCTION feature_ext.utc_date(timestamp) RETURNS date
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN $1::date;
COMMENT ON FUNCTION feature_ext.utc_date(timestamp) IS 'the day in UTC';

CREATE FUNCTION feature_ext.utc_date(timestamptz) RETURNS date
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN feature_ext.utc($1)::date;
COMMENT ON FUNCTION feature_ext.utc_date(timestamptz) IS 'the day in UTC';

CREATE FUNCTION feature_ext.utc_date(date) RETURNS date
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN $1;
COMMENT ON FUNCTION feature_ext.utc_date(date) IS 'the same day';

CREATE FUNCTION feature_ext.utc_date(text) RETURNS date
    AS 'MODULE_PATHNAME', 'feature_ext_date_of_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.utc_date(text) IS 'the ISO 8601 date that the text starts with, or NULL';

CREATE FUNCTION feature_ext.utc_to_local(t timestamp, zone text) RETURNS timestamp
    AS 'MODULE_PATHNAME', 'feature_ext_utc_to_local' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.utc_to_local IS 'the time in a zone that has Java''s kind of name';

CREATE FUNCTION feature_ext.local_to_utc(t timestamp, zone text) RETURNS timestamp
    AS 'MODULE_PATHNAME', 'feature_ext_local_to_utc' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.local_to_utc IS 'the inverse of utc_to_local';

CREATE FUNCTION feature_ext.write_time(t timestamp, pattern text) RETURNS text
    AS 'MODULE_PATHNAME', 'feature_ext_write_time' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.write_time IS 'the time in one of Java''s patterns';

CREATE FUNCTION feature_ext.read_time(t text, pattern text) RETURNS timestamp
    AS 'MODULE_PATHNAME', 'feature_ext_read_time' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.read_time IS 'the time in UTC, or NULL if the text does not fit the pattern';

CREATE FUNCTION feature_ext.time_field(field text, t timestamp) RETURNS integer
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN floor(date_part(field, t));
COMMENT ON FUNCTION feature_ext.time_field IS 'date_part, as a whole number';

-- In two steps, since multiplying an interval is exact only up to 53 bits.
CREATE FUNCTION feature_ext.from_epoch(n bigint, per_second bigint) RETURNS timestamp
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    RETURN timestamp 'epoch' + n / per_second * interval '1 second'
        + n % per_second * 1000000 / per_second * interval '1 microsecond';
COMMENT ON FUNCTION feature_ext.from_epoch IS 'the time in UTC that is n fractions of a second after 1970 began';

CREATE FUNCTION feature_ext.to_epoch(t timestamp, per_second bigint) RETURNS bigint
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN floor(extract(epoch FROM t) * per_second);
COMMENT ON FUNCTION feature_ext.to_epoch IS 'the inverse of from_epoch, rounding down';

CREATE FUNCTION feature_ext.unix_time(t timestamp) RETURNS bigint
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN trunc(extract(epoch FROM t));
COMMENT ON FUNCTION feature_ext.unix_time IS 'the seconds since 1970 began, cut toward zero';

CREATE FUNCTION feature_ext.time_as_text(anyelement) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT CASE WHEN pg_catalog.pg_typeof($1) OPERATOR(pg_catalog.=) 'pg_catalog.date'::pg_catalog.regtype
        THEN feature_ext.write_time(feature_ext.utc($1), 'yyyy-MM-dd')
        ELSE pg_catalog.replace(pg_catalog.to_json(feature_ext.utc($1)) OPERATOR(pg_catalog.#>>) '{}', 'T', ' ') END
$$;
COMMENT ON FUNCTION feature_ext.time_as_text IS 'a date or time as Spark casts it to a string, whatever DateStyle is';

CREATE FUNCTION feature_ext.week_start(part text) RETURNS interval
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN interval '1 day' * CASE part WHEN 'isoweek' THEN 0 WHEN 'week' THEN 6
        ELSE array_position('{monday,tuesday,wednesday,thursday,friday,saturday,sunday}', part) - 1 END;
COMMENT ON FUNCTION feature_ext.week_start IS 'how long after Monday a kind of week starts; NULL for other date parts';

CREATE FUNCTION feature_ext.sundays_in_year(t timestamp) RETURNS integer
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN (date_part('doy', t) + 6 - date_part('dow', t))::integer / 7;
COMMENT ON FUNCTION feature_ext.sundays_in_year IS 'BigQuery''s number of the week: the year''s Sundays so far';

CREATE FUNCTION feature_ext.truncate_time(t timestamp, part text) RETURNS timestamp
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN part = 'isoyear' THEN date_trunc('week', t) - (date_part('week', t) - 1) * interval '7 days'
        WHEN feature_ext.week_start(part) IS NULL THEN date_trunc(part, t)
        ELSE date_trunc('week', t - feature_ext.week_start(part)) + feature_ext.week_start(part) END;
COMMENT ON FUNCTION feature_ext.truncate_time IS 'the start of one of BigQuery''s date parts';

-- An hour that the clocks repeat keeps its offset.
CREATE FUNCTION feature_ext.truncate_in_zone(t timestamp, part text, zone text) RETURNS timestamp
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN part IN ('microsecond', 'millisecond', 'second', 'minute', 'hour')
        THEN t - (feature_ext.utc_to_local(t, zone) - date_trunc(part, feature_ext.utc_to_local(t, zone)))
        ELSE feature_ext.local_to_utc(feature_ext.truncate_time(feature_ext.utc_to_local(t, zone), part), zone) END;
COMMENT ON FUNCTION feature_ext.truncate_in_zone IS 'truncate_time by the calendar of a zone';

CREATE FUNCTION feature_ext.parts_elapsed(a timestamp, b timestamp, part text) RETURNS bigint
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN div(extract(epoch FROM a - b), CASE part WHEN 'microsecond' THEN 0.000001 WHEN 'millisecond' THEN 0.001
        WHEN 'second' THEN 1 WHEN 'minute' THEN 60 WHEN 'hour' THEN 3600 WHEN 'day' THEN 86400 ELSE 604800 END);
COMMENT ON FUNCTION feature_ext.parts_elapsed IS 'a - b in whole units of up to a week';

CREATE FUNCTION feature_ext.parts_begun(a timestamp, b timestamp, part text) RETURNS bigint
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN part IN ('year', 'isoyear') THEN (date_part(part, a) - date_part(part, b))::bigint
        WHEN part IN ('quarter', 'month') THEN (date_part(part, a) - date_part(part, b)
            + (date_part('year', a) - date_part('year', b)) * CASE part WHEN 'month' THEN 12 ELSE 4 END)::bigint
        ELSE feature_ext.parts_elapsed(feature_ext.truncate_time(a, part), feature_ext.truncate_time(b, part), part) END;
COMMENT ON FUNCTION feature_ext.parts_begun IS 'how many starts of a date part lie after b, up to a';
