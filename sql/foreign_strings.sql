-- Other systems' functions on strings, URLs and JSON text.

CREATE FUNCTION feature_ext.trim_white_space(s text, at_start boolean, at_end boolean) RETURNS text
    AS 'MODULE_PATHNAME', 'feature_ext_trim_white_space' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.trim_white_space IS 'the text without Unicode''s white space at those ends';

CREATE FUNCTION feature_ext.substring_index(s text, delimiter text, count integer) RETURNS text
    AS 'MODULE_PATHNAME', 'feature_ext_substring_index' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.substring_index
    IS 'the text before the n-th delimiter; after it, counting from the end, if n is negative';

CREATE FUNCTION feature_ext.split_text(s text, delimiter text) RETURNS text[]
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN delimiter IS NULL THEN NULL WHEN s = '' THEN '{""}'
        ELSE string_to_array(s, nullif(delimiter, '')) END;
COMMENT ON FUNCTION feature_ext.split_text IS 'the parts between delimiters; each character if the delimiter is empty';

CREATE FUNCTION feature_ext.position_from(s text, part text, start integer) RETURNS integer
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    RETURN CASE WHEN start < 1 THEN 0 ELSE coalesce(nullif(strpos(substr(s, start), part), 0) + start - 1, 0) END;
COMMENT ON FUNCTION feature_ext.position_from IS 'where the part first occurs at or after a position; 0 if nowhere';

CREATE FUNCTION feature_ext.has_suffix(s text, suffix text) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN right(s, length(suffix)) = suffix;
COMMENT ON FUNCTION feature_ext.has_suffix IS 'whether the text ends with the other';

CREATE FUNCTION feature_ext.capitalize_words(s text, delimiters text) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    -- Only a body that is text takes the collation of the call.
    AS $$
    SELECT coalesce(pg_catalog.string_agg(CASE WHEN pg_catalog.strpos(delimiters, previous) OPERATOR(pg_catalog.>) 0
        THEN pg_catalog.upper(letter) ELSE pg_catalog.lower(letter) END, '' ORDER BY at), '')
    FROM (SELECT letter, at, pg_catalog.lag(letter, 1, '') OVER (ORDER BY at) AS previous
          FROM pg_catalog.string_to_table(s, NULL) WITH ORDINALITY AS letters (letter, at)) AS pairs
$$;
COMMENT ON FUNCTION feature_ext.capitalize_words IS 'initcap, for words that only these characters end';

CREATE FUNCTION feature_ext.sha2(data bytea, bits integer) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN encode(CASE WHEN bits IN (0, 256) THEN sha256(data) WHEN bits = 224 THEN sha224(data)
        WHEN bits = 384 THEN sha384(data) WHEN bits = 512 THEN sha512(data) END, 'hex');
COMMENT ON FUNCTION feature_ext.sha2 IS 'a SHA-2 hash in hexadecimal; NULL if there is none of that length';

CREATE FUNCTION feature_ext.json_or_null(text) RETURNS json
    AS 'MODULE_PATHNAME', 'feature_ext_json_or_null' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.json_or_null IS 'the text as JSON, or NULL if it is not';

CREATE FUNCTION feature_ext.join_first(parts text[], delimiter text, count bigint) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN array_to_string(nullif(parts[:least(count, cardinality(parts))], '{}'), delimiter);
COMMENT ON FUNCTION feature_ext.join_first IS 'the first parts, joined; NULL if there are none';

CREATE FUNCTION feature_ext.join_all(delimiter text, VARIADIC parts text[]) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN array_position(parts, NULL) IS NULL THEN array_to_string(parts, delimiter) END;
COMMENT ON FUNCTION feature_ext.join_all IS 'concat_ws, but NULL if any part is';

CREATE FUNCTION feature_ext.split_matches(text, pattern text, most_parts integer) RETURNS text[]
    AS 'MODULE_PATHNAME', 'feature_ext_split_matches' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.split_matches IS 'Spark''s split: the parts between the matches of a pattern';

CREATE FUNCTION feature_ext.url_host(url text) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN nullif((regexp_match(btrim(url),
        '^(?:(?:[A-Za-z][A-Za-z0-9+.-]*:)?//)?(?:[^/?#]*@)?([[][^]]*]|[^:/?#]*)'))[1], '');
COMMENT ON FUNCTION feature_ext.url_host IS 'BigQuery''s NET.HOST';

CREATE FUNCTION feature_ext.json_path(path text) RETURNS text[]
    AS 'MODULE_PATHNAME', 'feature_ext_json_path' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.json_path IS 'the keys and positions of a path such as $.a[0]';

CREATE FUNCTION feature_ext.json_scalar_text(j json) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN json_typeof(j) NOT IN ('object', 'array') THEN j #>> '{}' END;
COMMENT ON FUNCTION feature_ext.json_scalar_text IS 'a JSON scalar as text; NULL for an object or an array';

CREATE FUNCTION feature_ext.json_compact_text(j json) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN nullif(regexp_replace(j::text, E'("(?:[^"\\\\]|\\\\.)*")|\\s+', E'\\1', 'g'), 'null');
COMMENT ON FUNCTION feature_ext.json_compact_text IS 'JSON as text with no white space; NULL for null';

CREATE FUNCTION feature_ext.json_member_text(j json) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN json_typeof(j) = 'string' THEN j #>> '{}'
        WHEN json_typeof(j) = 'number' AND j::text ~ '[.eE]' THEN feature_ext.float_as_text(j::text::float8)
        ELSE feature_ext.json_compact_text(j) END;
COMMENT ON FUNCTION feature_ext.json_member_text IS 'a JSON string without its quotes, and other JSON as compact text';

CREATE FUNCTION feature_ext.json_texts(j json, unquote boolean) RETURNS text[]
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    RETURN CASE WHEN json_typeof(j) = 'array' THEN (
        SELECT CASE WHEN NOT (unquote AND coalesce(bool_or(json_typeof(e) IN ('object', 'array')), false))
            THEN coalesce(array_agg(CASE WHEN unquote THEN e #>> '{}'
                ELSE coalesce(feature_ext.json_compact_text(e), 'null') END), '{}') END
        FROM json_array_elements(j) AS e) END;
COMMENT ON FUNCTION feature_ext.json_texts IS 'the elements of a JSON array as text; NULL for anything else';

CREATE FUNCTION feature_ext.spark_regexp_like(text, pattern text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'feature_ext_spark_regexp_like' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.spark_regexp_like IS 'whether a Java-style pattern matches anywhere';

CREATE FUNCTION feature_ext.before_upper(text) RETURNS text
    AS 'MODULE_PATHNAME', 'feature_ext_before_upper' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.before_upper IS 'spells out each letter whose upper case is several letters';

CREATE FUNCTION feature_ext.before_lower(text) RETURNS text
    AS 'MODULE_PATHNAME', 'feature_ext_before_lower' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.before_lower IS 'puts a final sigma and a dotted I in lower case';

CREATE FUNCTION feature_ext.before_initcap(text) RETURNS text
    AS 'MODULE_PATHNAME', 'feature_ext_before_initcap' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.before_initcap IS 'spells out each first letter whose capital is several letters';
