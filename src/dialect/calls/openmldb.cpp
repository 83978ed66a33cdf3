// OpenMLDB's scalar functions. Spark has most of them too, with the same meaning.
#include "dialect/actions.h"
#include "dialect/calls/translations.h"

namespace feature_ext::dialect {

constexpr auto openmldb_shared_function_rows = std::to_array<Translation>({
    {"ifnull if_null nvl(branch, branch)", "COALESCE($1, $2)"},
    // IS NULL would also hold for a struct whose fields are all NULL.
    {"nvl2(any, branch, branch)", "CASE WHEN $1 IS DISTINCT FROM NULL THEN $2 ELSE $3 END"},
    {"isnull(any)", "$1 IS NOT DISTINCT FROM NULL"},
    {"is_null(any)", "$1 IS NOT DISTINCT FROM NULL"},

    {"year(time)", "feature_ext.time_field('year', feature_ext.utc_date($1))"},
    {"quarter(time)", "feature_ext.time_field('quarter', feature_ext.utc_date($1))"},
    {"month(time)", "feature_ext.time_field('month', feature_ext.utc_date($1))"},
    {"week(time)", "feature_ext.time_field('week', feature_ext.utc_date($1))"},
    {"weekofyear(time)", "feature_ext.time_field('week', feature_ext.utc_date($1))"},
    {"day(time)", "feature_ext.time_field('day', feature_ext.utc_date($1))"},
    {"dayofmonth(time)", "feature_ext.time_field('day', feature_ext.utc_date($1))"},
    {"dayofweek(time)", "feature_ext.time_field('dow', feature_ext.utc_date($1)) + 1"},
    {"dayofyear(time)", "feature_ext.time_field('doy', feature_ext.utc_date($1))"},
    {"hour(time)", "feature_ext.time_field('hour', feature_ext.utc($1))"},
    {"minute(time)", "feature_ext.time_field('minute', feature_ext.utc($1))"},
    {"second(time)", "feature_ext.time_field('second', feature_ext.utc($1))"},
});
constexpr std::span<const Translation> openmldb_shared_functions = openmldb_shared_function_rows;

constexpr auto openmldb_function_rows = std::to_array<Translation>({
    {"log(any)", "ln($1)"},
    {"substr substring(text, integer)", "feature_ext.openmldb_substring($0)"},
    {"substr substring(text, integer, integer)", "feature_ext.openmldb_substring($0)"},
    {"concat_ws(text, scalar::text...)", "feature_ext.join_all($0)"},
    {"regexp_like(text, text)", "feature_ext.regexp_contains($1, '^(?:' || $2 || ')$')"},
    {"regexp_like(any...)", nullptr},
    // These mean something else in Spark or BigQuery.
    {"date_format(any, any)", nullptr},
    {"unix_timestamp(any...)", nullptr},
    {"split(any...)", nullptr},

    // OpenMLDB's clocks are those of UTC+8.
    {"year(integer)",
     "feature_ext.time_field('year', feature_ext.from_epoch($1, 1000) + interval '8 hours')"},
    {"month(integer)",
     "feature_ext.time_field('month', feature_ext.from_epoch($1, 1000) + interval '8 hours')"},
    {"week(integer)",
     "feature_ext.time_field('week', feature_ext.from_epoch($1, 1000) + interval '8 hours')"},
    {"weekofyear(integer)",
     "feature_ext.time_field('week', feature_ext.from_epoch($1, 1000) + interval '8 hours')"},
    {"day(integer)", "feature_ext.time_field('day', feature_ext.from_epoch($1, 1000) + interval '8 hours')"},
    {"dayofmonth(integer)",
     "feature_ext.time_field('day', feature_ext.from_epoch($1, 1000) + interval '8 hours')"},
    {"dayofweek(integer)",
     "feature_ext.time_field('dow', feature_ext.from_epoch($1, 1000) + interval '8 hours') + 1"},
    {"dayofyear(integer)",
     "feature_ext.time_field('doy', feature_ext.from_epoch($1, 1000) + interval '8 hours')"},
    {"hour(integer)",
     "feature_ext.time_field('hour', feature_ext.from_epoch($1, 1000) + interval '8 hours')"},
    {"minute(integer)",
     "feature_ext.time_field('minute', feature_ext.from_epoch($1, 1000) + interval '8 hours')"},
    {"second(integer)",
     "feature_ext.time_field('second', feature_ext.from_epoch($1, 1000) + interval '8 hours')"},
    {"date(integer::date)", "$1"},
    {"CAST(integer, date)", "feature_ext.from_epoch($1, 1000) + interval '8 hours'"},

    {"CAST(integer, timestamp)", "feature_ext.from_epoch($1, 1000)"},
    {"CAST(integer, timestamptz)", "feature_ext.from_epoch($1, 1000) AT TIME ZONE 'UTC'"},
    {"CAST(timestamp|timestamptz, integer)", "feature_ext.to_epoch(feature_ext.utc($1), 1000)"},
    {"CAST(float|numeric, integer)", "trunc($1)"},
    {"CAST(boolean, number)", "CAST($1 AS integer)"},
    {"CAST(number, boolean)", "$1 <> 0"},
    {"bool(number::bool)", "$1"},
    // There are no decimals there, so 1.50 prints as a double does.
    {"CAST(numeric, typed_text)", "CAST($1 AS float8)"},
    {"/(integer|literal::float8, integer|literal::float8)", as_written},
    {"round(float)", "feature_ext.round_half_away($1)"},
    {"round(float::float8, integer)", "feature_ext.round_binary($0)"},
    {"% mod(float::float8, number::float8)", "feature_ext.float_remainder($0)"},
    {"% mod(number::float8, float::float8)", "feature_ext.float_remainder($0)"},
    {"avg stddev stddev_samp stddev_pop variance var_samp var_pop(narrow|bigint::float8)", as_written},
});
constexpr std::span<const Translation> openmldb_functions = openmldb_function_rows;

} // namespace feature_ext::dialect
