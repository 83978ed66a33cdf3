// Spark's scalar functions, which are Data Distiller's. openmldb.cpp has ifnull and the date parts, and those
// that need no row are in sql/foreign_*.sql under their own names.
#include "dialect/calls/translations.h"

namespace feature_ext::dialect {
namespace {

constexpr auto anywhere = std::to_array<Translation>({
    // raise_error gives text, so it must not be a branch.
    {"if(any, error, any)", "CASE WHEN $1 IS NOT TRUE THEN $3 WHEN $2 IS NULL THEN NULL END"},
    {"if(any, any, error)", "CASE WHEN $1 THEN $2 WHEN $3 IS NULL THEN NULL END"},
    {"if(any, any, any)", "CASE WHEN $1 THEN $2 ELSE $3 END"},
    {"isnotnull(any)", "$1 IS DISTINCT FROM NULL"},
    {"round(float, integer)", "feature_ext.round_half_up($1, $2)"},

    {"array()", "'{}'"},
    {"array(scalar...)", "ARRAY[$0]"},
    {"array(any...)", nullptr},
    {"size(array)", "COALESCE(feature_ext.array_size($1), -1)"},
    {"size(map)", "COALESCE(feature_ext.jsonb_size($1), -1)"},
    {"cardinality(map)", "COALESCE(feature_ext.jsonb_size($1), -1)"},
    {"element_at(array, integer)", "feature_ext.element_at($1, $2)"},
    {"element_at(map, text)", "$1 ->> CAST($2 AS text)"},
    {"element_at(map, integer)", "feature_ext.jsonb_element_at($0)"},
    {"map()", "CAST('{}' AS jsonb)"},
    {"map(any...)", "feature_ext.map($0)"},
    {"map_concat(map...)", "feature_ext.map_concat($0)"},

    {"to_timestamp(date_literal)", "feature_ext.utc($1)"},
    {"to_timestamp(time)", "feature_ext.utc($1)"},
    {"to_date(time)", "feature_ext.utc_date($1)"},
    {"from_utc_timestamp(time, text)", "feature_ext.utc_to_local(feature_ext.utc($1), $2)"},
    {"to_utc_timestamp(time, text)", "feature_ext.local_to_utc(feature_ext.utc($1), $2)"},
    {"date_format(time, text)", "feature_ext.write_time(feature_ext.utc($1), $2)"},
    {"from_unixtime(any)", "feature_ext.write_time(feature_ext.from_epoch(CAST(div(CAST($1 AS numeric), 1) "
                           "AS bigint), 1), 'yyyy-MM-dd HH:mm:ss')"},
    {"from_unixtime(any, text)",
     "feature_ext.write_time(feature_ext.from_epoch(CAST(div(CAST($1 AS numeric), 1) AS bigint), 1), $2)"},
    {"unix_timestamp()", "feature_ext.to_epoch(feature_ext.utc(statement_timestamp()), 1)"},
    {"unix_timestamp(text)", "feature_ext.unix_time(feature_ext.read_time($1, 'yyyy-MM-dd HH:mm:ss'))"},
    {"unix_timestamp(text, text)", "feature_ext.unix_time(feature_ext.read_time($1, $2))"},
    {"unix_timestamp(time)", "feature_ext.unix_time(feature_ext.utc($1))"},
    {"unix_timestamp(time, text)", "feature_ext.unix_time(feature_ext.utc($1))"},
    {"datediff(time, time)", "feature_ext.utc_date($1) - feature_ext.utc_date($2)"},
    {"datediff(part, any, any)", nullptr},
    {"dateadd(part, any, any)", nullptr},
    {"timestampadd(part, any, any)", nullptr},
    {"timestampdiff(part, any, any)", nullptr},
    {"date_add(time, integer)", "feature_ext.utc_date($1) + CAST($2 AS integer)"},
    {"date_sub(time, integer)", "feature_ext.utc_date($1) - CAST($2 AS integer)"},
    {"make_ym_interval(integer)", "make_interval($1)"},
    {"make_ym_interval(integer, integer)", "make_interval($1, $2)"},
    {"substring(instant, integer)", "feature_ext.substring_from(feature_ext.time_as_text($1), $2)"},
    {"substring(instant, integer, integer)",
     "feature_ext.spark_substring(feature_ext.time_as_text($1), $2, $3)"},
    {"substr(instant, integer)", "feature_ext.substring_from(feature_ext.time_as_text($1), $2)"},
    {"substr(instant, integer, integer)",
     "feature_ext.spark_substring(feature_ext.time_as_text($1), $2, $3)"},
});

// These names mean something else in PostgreSQL, or in BigQuery.
constexpr auto in_own_dialect = std::to_array<Translation>({
    {"log(any)", "ln($1)"},
    {"round(float)", "feature_ext.round_half_up($1, 0)"},

    {"cardinality(array)", "COALESCE(feature_ext.array_size($1), -1)"},
    {"array_position(array, any)", "feature_ext.spark_array_position($0)"},
    {"array_remove(array, any)", "feature_ext.spark_array_remove($0)"},
    {"array_append(array, any)", "feature_ext.spark_array_append($0)"},
    {"concat_ws(as_text...)", "concat_ws($0)"},
    {"concat_ws(any, array)", "array_to_string(COALESCE($2, '{}'), $1)"},
    {"concat_ws(any...)", nullptr},
    {"json_object_keys(any)", nullptr},
    {"to_json(any)", "CAST(json_strip_nulls(to_json($1)) AS text)"},

    {"substring(text, integer)", "feature_ext.substring_from($0)"},
    {"substring(text, integer, integer)", "feature_ext.spark_substring($0)"},
    {"substr(text, integer)", "feature_ext.substring_from($0)"},
    {"substr(text, integer, integer)", "feature_ext.spark_substring($0)"},
    {"left(text, integer)", "feature_ext.spark_substring($1, 1, $2)"},
    {"right(text, integer)", "right($1, int4larger($2, 0))"},
    {"ltrim(text, text)", "ltrim($2, $1)"},
    {"rtrim(text, text)", "rtrim($2, $1)"},
    {"chr(integer)", "feature_ext.spark_chr($1)"},
    {"initcap(any)", nullptr},
    {"regexp_like(text, text)", "feature_ext.regexp_contains($0)"},
    {"regexp_extract(text, text)", "feature_ext.regexp_extract($0, 1)"},
    {"regexp_extract(text, text, integer)", "feature_ext.regexp_extract($0)"},
    {"regexp_extract_all(text, text)", "feature_ext.regexp_extract_all($0, 1)"},
    {"regexp_extract_all(text, text, integer)", "feature_ext.regexp_extract_all($0)"},
    {"regexp_replace(text, text, text)", "feature_ext.replace_matches($0, true)"},
    {"regexp_replace(any...)", nullptr},
    {"regexp_count(any...)", nullptr},
    {"regexp_instr(any...)", nullptr},
    {"regexp_substr(any...)", nullptr},

    {"to_timestamp(time)", "feature_ext.utc($1)"},
    {"to_timestamp(any)", "feature_ext.utc(to_timestamp($1))"},
    {"to_timestamp(text, text)", "feature_ext.read_time($0)"},
    {"to_timestamp(instant, text)", "feature_ext.utc($1)"},
    {"to_date(text, text)", "CAST(feature_ext.read_time($0) AS date)"},
    {"to_date(instant, text)", "feature_ext.utc_date($1)"},
    {"to_char(instant, text)", "feature_ext.write_time(feature_ext.utc($1), $2)"},
    {"to_char(any...)", nullptr},
    {"extract('dow', time)", "feature_ext.time_field('dow', feature_ext.utc_date($2)) + 1"},
    {"date_part('dow', time)", "feature_ext.time_field('dow', feature_ext.utc_date($2)) + 1"},
});

const Registered<Translations> shared({.rows = anywhere});
const Registered<Translations> own({.only_in = Dialect::adobe, .rows = in_own_dialect});

} // namespace
} // namespace feature_ext::dialect
