-- Other systems' functions on text and numbers.

CREATE FUNCTION feature_ext.regexp_contains(text, pattern text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'feature_ext_regexp_contains' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.regexp_contains IS 'whether a Perl-style pattern matches anywhere';

CREATE FUNCTION feature_ext.regexp_extract(text, text) RETURNS text
    AS 'MODULE_PATHNAME', 'feature_ext_regexp_extract' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.regexp_extract(text, text)
    IS 'the first match, or its only group; NULL if there is none';

CREATE FUNCTION feature_ext.regexp_extract(text, text, integer) RETURNS text
    AS 'MODULE_PATHNAME', 'feature_ext_regexp_extract' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.regexp_extract(text, text, integer)
    IS 'a group of the first match; empty if there is none';

CREATE FUNCTION feature_ext.regexp_extract_all(text, text) RETURNS text[]
    AS 'MODULE_PATHNAME', 'feature_ext_regexp_extract_all' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.regexp_extract_all(text, text) IS 'each match, or its only group';

CREATE FUNCTION feature_ext.regexp_extract_all(text, text, integer) RETURNS text[]
    AS 'MODULE_PATHNAME', 'feature_ext_regexp_extract_all' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.regexp_extract_all(text, text, integer) IS 'a group of each match';

CREATE FUNCTION feature_ext.replace_matches(text, pattern text, replacement text, as_java boolean) RETURNS text
    AS 'MODULE_PATHNAME', 'feature_ext_replace_matches' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.replace_matches IS 'Spark''s or BigQuery''s regexp_replace';

CREATE FUNCTION feature_ext.spark_substring(s text, start integer, length integer) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN substr(s, CASE WHEN start < 0 THEN char_length(s) + start + 1 WHEN start = 0 THEN 1 ELSE start END,
        CASE WHEN length < 0 THEN 0 ELSE length END);
COMMENT ON FUNCTION feature_ext.spark_substring IS 'substring, where a negative start counts from the end';

CREATE FUNCTION feature_ext.substring_from(s text, start integer) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE WHEN start < 0 THEN right(s, -start) ELSE substr(s, start) END;
COMMENT ON FUNCTION feature_ext.substring_from IS 'the rest of the text; a negative start counts from the end';

CREATE FUNCTION feature_ext.openmldb_substring(s text, start integer, length integer DEFAULT 2147483647) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    RETURN CASE WHEN start = 0 OR start < -char_length(s) THEN '' ELSE feature_ext.spark_substring(s, start, length) END;
COMMENT ON FUNCTION feature_ext.openmldb_substring IS 'as spark_substring, but empty if the start is outside the text';

CREATE FUNCTION feature_ext.spark_chr(n bigint) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE WHEN n < 0 THEN '' ELSE chr((n % 256)::integer) END;
COMMENT ON FUNCTION feature_ext.spark_chr IS 'the character of the number''s last byte';

CREATE FUNCTION feature_ext.greatest_or_null(anycompatible, anycompatible) RETURNS anycompatible
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    AS 'SELECT CASE WHEN pg_catalog.num_nulls($1, $2) OPERATOR(pg_catalog.=) 0 THEN greatest($1, $2) END';
COMMENT ON FUNCTION feature_ext.greatest_or_null IS 'the greater value, or NULL if either is';

CREATE FUNCTION feature_ext.least_or_null(anycompatible, anycompatible) RETURNS anycompatible
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    AS 'SELECT CASE WHEN pg_catalog.num_nulls($1, $2) OPERATOR(pg_catalog.=) 0 THEN least($1, $2) END';
COMMENT ON FUNCTION feature_ext.least_or_null IS 'the lesser value, or NULL if either is';

CREATE FUNCTION feature_ext.round_half_up(x double precision, digits integer) RETURNS double precision
    LANGUAGE sql STABLE STRICT PARALLEL SAFE RETURN round(x::text::numeric, digits);
COMMENT ON FUNCTION feature_ext.round_half_up IS 'rounds the shortest decimal form, halves away from zero';

CREATE FUNCTION feature_ext.round_half_away(x double precision) RETURNS double precision
    LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN trunc(x) + trunc(2 * (x - trunc(x)));
COMMENT ON FUNCTION feature_ext.round_half_away IS 'the whole number nearest to a finite one, halves away from zero';

CREATE FUNCTION feature_ext.float_as_text(real) RETURNS text
    AS 'MODULE_PATHNAME', 'feature_ext_float4_as_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.float_as_text(real) IS 'the number as Spark casts it to a string';

CREATE FUNCTION feature_ext.float_as_text(double precision) RETURNS text
    AS 'MODULE_PATHNAME', 'feature_ext_float8_as_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.float_as_text(double precision) IS 'the number as Spark casts it to a string';

CREATE FUNCTION feature_ext.text_to_order(jsonb) RETURNS text
    AS 'MODULE_PATHNAME', 'feature_ext_text_to_order' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.text_to_order IS 'a map''s value as text; refuses a number, which would sort wrongly';

CREATE FUNCTION feature_ext.hash(VARIADIC "any") RETURNS integer
    AS 'MODULE_PATHNAME', 'feature_ext_hash' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.hash IS 'Spark''s hash of the values';

CREATE FUNCTION feature_ext.cast_or_null(value "any", type anyelement) RETURNS anyelement
    AS 'MODULE_PATHNAME', 'feature_ext_cast_or_null' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.cast_or_null IS 'the value as that type, or NULL if it cannot be';
