-- Other systems' arrays, structs and maps. A map is a jsonb object.

CREATE FUNCTION feature_ext.as_list(anycompatiblearray) RETURNS anycompatiblearray
    AS 'MODULE_PATHNAME', 'feature_ext_list' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.as_list IS 'the same elements, counted from 1; refuses arrays of arrays';

CREATE FUNCTION feature_ext.jsonb_or_null(jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN nullif($1, 'null');
COMMENT ON FUNCTION feature_ext.jsonb_or_null IS 'the value, with NULL for JSON''s null';

CREATE FUNCTION feature_ext.jsonb_as_list(jsonb) RETURNS jsonb[]
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    RETURN CASE WHEN $1 <> 'null' THEN ARRAY(SELECT nullif(e, 'null') FROM jsonb_array_elements($1) AS e) END;
COMMENT ON FUNCTION feature_ext.jsonb_as_list IS 'the elements of a JSON array';

CREATE FUNCTION feature_ext.array_size(anycompatiblearray) RETURNS integer
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS 'SELECT coalesce(pg_catalog.array_length($1, 1), 0)';
COMMENT ON FUNCTION feature_ext.array_size IS 'the number of elements';

CREATE FUNCTION feature_ext.jsonb_size(jsonb) RETURNS integer
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    RETURN CASE jsonb_typeof($1) WHEN 'null' THEN NULL WHEN 'array' THEN jsonb_array_length($1)
        ELSE (SELECT count(*) FROM jsonb_object_keys($1)) END;
COMMENT ON FUNCTION feature_ext.jsonb_size IS 'the number of elements or keys';

CREATE FUNCTION feature_ext.element_at(anycompatiblearray, bigint) RETURNS anycompatible
    AS 'MODULE_PATHNAME', 'feature_ext_element_at' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.element_at IS 'the n-th element, from the end if n is negative; NULL if there is none';

CREATE FUNCTION feature_ext.jsonb_element_at(j jsonb, n bigint) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    RETURN CASE jsonb_typeof(j) WHEN 'array' THEN feature_ext.element_at(feature_ext.jsonb_as_list(j), n) #>> '{}'
        ELSE j ->> n::text END;
COMMENT ON FUNCTION feature_ext.jsonb_element_at IS 'the n-th element of a JSON array, or the value of the key n';

CREATE FUNCTION feature_ext.array_element(anycompatiblearray, n bigint, first integer, is_safe boolean) RETURNS anycompatible
    AS 'MODULE_PATHNAME', 'feature_ext_array_element' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.array_element IS 'BigQuery''s a[OFFSET(n)] and its kin';

CREATE FUNCTION feature_ext.array_contains(anycompatiblearray, anycompatible) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN pg_catalog.num_nulls($1, $2) OPERATOR(pg_catalog.>) 0 THEN NULL
        WHEN pg_catalog.array_position($1, $2) IS NOT NULL THEN true
        WHEN pg_catalog.array_position($1, NULL) IS NULL THEN false END
$$;
COMMENT ON FUNCTION feature_ext.array_contains IS 'whether an element equals the value; NULL if only a NULL might';

CREATE FUNCTION feature_ext.spark_array_position(anycompatiblearray, anycompatible) RETURNS integer
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS 'SELECT coalesce(pg_catalog.array_position($1, $2), 0)';
COMMENT ON FUNCTION feature_ext.spark_array_position IS 'array_position, but 0 if the value is absent';

CREATE FUNCTION feature_ext.spark_array_remove(anycompatiblearray, anycompatible) RETURNS anycompatiblearray
    AS 'array_remove' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.spark_array_remove IS 'array_remove, but NULL if the value is';

CREATE FUNCTION feature_ext.spark_array_append(anycompatiblearray, anycompatible) RETURNS anycompatiblearray
    LANGUAGE sql IMMUTABLE PARALLEL SAFE AS 'SELECT feature_ext.concat_arrays($1, ARRAY[$2])';
COMMENT ON FUNCTION feature_ext.spark_array_append IS 'array_append, but NULL if the array is';

CREATE FUNCTION feature_ext.array_distinct(anycompatiblearray) RETURNS anycompatiblearray
    AS 'MODULE_PATHNAME', 'feature_ext_array_union' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.array_distinct IS 'the elements without repeats';

CREATE FUNCTION feature_ext.array_union(anycompatiblearray, anycompatiblearray) RETURNS anycompatiblearray
    AS 'MODULE_PATHNAME', 'feature_ext_array_union' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.array_union IS 'the elements of either array, without repeats';

CREATE FUNCTION feature_ext.array_intersect(anycompatiblearray, anycompatiblearray) RETURNS anycompatiblearray
    AS 'MODULE_PATHNAME', 'feature_ext_array_intersect' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.array_intersect IS 'the elements of both arrays, without repeats';

CREATE FUNCTION feature_ext.array_except(anycompatiblearray, anycompatiblearray) RETURNS anycompatiblearray
    AS 'MODULE_PATHNAME', 'feature_ext_array_except' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.array_except IS 'the elements of only the first array, without repeats';

CREATE FUNCTION feature_ext.sequence(anycompatible, anycompatible) RETURNS anycompatiblearray
    AS 'MODULE_PATHNAME', 'feature_ext_sequence' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.sequence(anycompatible, anycompatible) IS 'the values from the first to the last';

CREATE FUNCTION feature_ext.sequence(anycompatible, anycompatible, bigint) RETURNS anycompatiblearray
    AS 'MODULE_PATHNAME', 'feature_ext_sequence' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.sequence(anycompatible, anycompatible, bigint)
    IS 'the values from the first to the last';

CREATE FUNCTION feature_ext.sequence(anycompatible, anycompatible, interval) RETURNS anycompatiblearray
    AS 'MODULE_PATHNAME', 'feature_ext_sequence' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.sequence(anycompatible, anycompatible, interval)
    IS 'the values from the first to the last';

CREATE FUNCTION feature_ext.collected(internal, anynonarray) RETURNS anyarray
    AS 'MODULE_PATHNAME', 'feature_ext_collected' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.collected IS 'final function of collect_list and collect_set';

CREATE FUNCTION feature_ext.collect_list_step(internal, anynonarray) RETURNS internal
    AS 'MODULE_PATHNAME', 'feature_ext_collect_list_step' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.collect_list_step IS 'transition function of collect_list';

CREATE AGGREGATE feature_ext.collect_list(anynonarray) (SFUNC = feature_ext.collect_list_step, STYPE = internal,
    FINALFUNC = feature_ext.collected, FINALFUNC_EXTRA, PARALLEL = SAFE);
COMMENT ON AGGREGATE feature_ext.collect_list(anynonarray) IS 'the values that are not NULL';

CREATE FUNCTION feature_ext.collect_set_step(internal, anynonarray) RETURNS internal
    AS 'MODULE_PATHNAME', 'feature_ext_collect_set_step' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.collect_set_step IS 'transition function of collect_set';

CREATE AGGREGATE feature_ext.collect_set(anynonarray) (SFUNC = feature_ext.collect_set_step, STYPE = internal,
    FINALFUNC = feature_ext.collected, FINALFUNC_EXTRA, PARALLEL = SAFE);
COMMENT ON AGGREGATE feature_ext.collect_set(anynonarray) IS 'the distinct values that are not NULL';

CREATE FUNCTION feature_ext.struct_field(record, number integer, type anyelement) RETURNS anyelement
    AS 'MODULE_PATHNAME', 'feature_ext_struct_field' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.struct_field IS 'a field of a struct whose type has no name';

CREATE FUNCTION feature_ext.array_field(anyarray, integer, anycompatible) RETURNS anycompatiblearray
    AS 'MODULE_PATHNAME', 'feature_ext_array_field' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.array_field(anyarray, integer, anycompatible)
    IS 'the field with this number of each struct';

CREATE FUNCTION feature_ext.array_field(anyarray, name, anycompatible) RETURNS anycompatiblearray
    AS 'MODULE_PATHNAME', 'feature_ext_array_field' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.array_field(anyarray, name, anycompatible)
    IS 'the field with this name of each struct';

CREATE FUNCTION feature_ext.map(VARIADIC "any") RETURNS jsonb
    AS 'jsonb_build_object' LANGUAGE internal STABLE PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.map IS 'the map of these keys and values, in turn';

CREATE FUNCTION feature_ext.map_from_arrays(keys anyarray, "values" anycompatiblearray) RETURNS jsonb
    LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT CASE WHEN pg_catalog.cardinality($1) OPERATOR(pg_catalog.=) pg_catalog.cardinality($2)
        THEN coalesce(pg_catalog.jsonb_object_agg(key, value), '{}')
        ELSE feature_ext.raise_error('the arrays of map_from_arrays differ in length')::pg_catalog.jsonb END
    FROM (SELECT pg_catalog.unnest(feature_ext.as_list($1)) AS key, pg_catalog.unnest(feature_ext.as_list($2)) AS value
        WHERE pg_catalog.cardinality($1) OPERATOR(pg_catalog.=) pg_catalog.cardinality($2)) AS entries
$$;
COMMENT ON FUNCTION feature_ext.map_from_arrays IS 'the map of these keys and values';

CREATE FUNCTION feature_ext.map_from_entries(anycompatiblearray) RETURNS jsonb
    LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT coalesce(pg_catalog.jsonb_object_agg(fields[1] OPERATOR(pg_catalog.#>>) '{}', fields[2]), '{}')
    FROM (SELECT pg_catalog.unnest($1) AS entry) AS entries,
        LATERAL (SELECT ARRAY(SELECT value FROM pg_catalog.json_each(pg_catalog.to_json(entry))) AS fields) AS pair
$$;
COMMENT ON FUNCTION feature_ext.map_from_entries IS 'the map of structs of a key and a value';

CREATE FUNCTION feature_ext.map_concat(VARIADIC maps jsonb[]) RETURNS jsonb
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    RETURN CASE WHEN array_position(maps, NULL) IS NULL
        THEN (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM unnest(maps) AS map, jsonb_each(map)) END;
COMMENT ON FUNCTION feature_ext.map_concat IS 'the entries of all the maps';
