-- Other systems' formats and arithmetic of dates. A timestamp with no zone is in UTC.

CREATE FUNCTION feature_ext.format_time(format text, t timestamp, zone text) RETURNS text
    AS 'MODULE_PATHNAME', 'feature_ext_format_time' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.format_time IS 'the time in one of BigQuery''s formats';

CREATE FUNCTION feature_ext.parse_time(format text, t text, zone text, is_safe boolean) RETURNS timestamp
    AS 'MODULE_PATHNAME', 'feature_ext_parse_time' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.parse_time IS 'the time that a text in one of BigQuery''s formats gives';

CREATE FUNCTION feature_ext.utc_of_text_in_zone(t text, zone text) RETURNS timestamp
    AS 'MODULE_PATHNAME', 'feature_ext_utc_of_text_in_zone' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.utc_of_text_in_zone IS 'the time at which a zone''s clocks show this ISO 8601 text';

CREATE FUNCTION feature_ext.week_of_year(t timestamp, first_day text) RETURNS integer
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN (date_part('doy', t)::integer + 6 - (date_part('isodow', t)::integer + 7
        - array_position('{monday,tuesday,wednesday,thursday,friday,saturday,sunday}', first_day)) % 7) / 7;
COMMENT ON FUNCTION feature_ext.week_of_year IS 'how many weeks that start on this day have begun in the year';

CREATE FUNCTION feature_ext.part_length(part text) RETURNS interval
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE part WHEN 'microsecond' THEN interval '1 microsecond' WHEN 'millisecond' THEN '1 millisecond'
        WHEN 'second' THEN '1 second' WHEN 'minute' THEN '1 minute' WHEN 'hour' THEN '1 hour' WHEN 'day' THEN '1 day'
        WHEN 'month' THEN '1 month' WHEN 'quarter' THEN '3 months' WHEN 'year' THEN '1 year'
        WHEN 'isoyear' THEN '53 weeks' ELSE '7 days' END;
COMMENT ON FUNCTION feature_ext.part_length IS 'the length of a date part; of an ISO year, the longest';

CREATE FUNCTION feature_ext.last_day_of(day date, part text) RETURNS date
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    AS $$
    SELECT feature_ext.truncate_time(feature_ext.truncate_time($1, $2)
        OPERATOR(pg_catalog.+) feature_ext.part_length($2), $2)::pg_catalog.date OPERATOR(pg_catalog.-) 1
$$;
COMMENT ON FUNCTION feature_ext.last_day_of IS 'the last day of the date part that holds this day';

CREATE FUNCTION feature_ext.generate_array(anycompatible, anycompatible, bigint) RETURNS anycompatiblearray
    AS 'MODULE_PATHNAME', 'feature_ext_generate_array' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.generate_array(anycompatible, anycompatible, bigint)
    IS 'sequence, but empty if the step leads away from the last value';

CREATE FUNCTION feature_ext.generate_array(anycompatible, anycompatible, interval) RETURNS anycompatiblearray
    AS 'MODULE_PATHNAME', 'feature_ext_generate_array' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.generate_array(anycompatible, anycompatible, interval)
    IS 'sequence, but empty if the step leads away from the last value';

CREATE FUNCTION feature_ext.generate_doubles(first double precision, last double precision, step double precision)
    RETURNS double precision[]
    AS 'MODULE_PATHNAME', 'feature_ext_generate_doubles' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.generate_doubles IS 'generate_array of doubles';

CREATE FUNCTION feature_ext.spark_date_trunc(unit text, t timestamp) RETURNS timestamp
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN date_trunc(CASE WHEN lower(unit) IN ('yyyy', 'yy') THEN 'year' WHEN lower(unit) IN ('mm', 'mon') THEN 'month'
        WHEN lower(unit) = 'dd' THEN 'day'
        WHEN lower(unit) IN ('year', 'quarter', 'month', 'week', 'day', 'hour', 'minute', 'second', 'millisecond',
            'microsecond') THEN unit END, t);
COMMENT ON FUNCTION feature_ext.spark_date_trunc IS 'date_trunc with Spark''s names of units; NULL for any other';

CREATE FUNCTION feature_ext.whole_months(a timestamp, b timestamp) RETURNS bigint
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN 12 * date_part('year', age(b, a)) + date_part('month', age(b, a));
COMMENT ON FUNCTION feature_ext.whole_months IS 'the months that have passed in full from a to b';

CREATE FUNCTION feature_ext.spark_months_between(a timestamp, b timestamp) RETURNS double precision
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN 12 * (date_part('year', a) - date_part('year', b)) + date_part('month', a) - date_part('month', b)
        + CASE WHEN date_part('day', a) = date_part('day', b)
            OR (date_part('day', a::date + 1) = 1 AND date_part('day', b::date + 1) = 1) THEN 0
        ELSE (floor(date_part('epoch', a - date_trunc('month', a)))
            - floor(date_part('epoch', b - date_trunc('month', b)))) / (31 * 86400) END;
COMMENT ON FUNCTION feature_ext.spark_months_between IS 'a - b in months, of which a day is a 31st';


CREATE FUNCTION feature_ext.to_char_pattern(pattern text) RETURNS text
    AS 'MODULE_PATHNAME', 'feature_ext_to_char_pattern' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.to_char_pattern IS 'the pattern; an error if its minutes stand where a month should';
