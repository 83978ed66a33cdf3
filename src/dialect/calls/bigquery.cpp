// BigQuery's functions, casts and operators.
#include "dialect/actions.h"
#include "dialect/calls/casts.h"
#include "dialect/calls/translations.h"
#include "dialect/deferred.h"
#include "dialect/form.h"

namespace feature_ext::dialect {

// A result is a NUMERIC if some operand is one and none is a BIGNUMERIC. These round it to its type.
constexpr const char *to_numeric = "CAST($1 AS numeric(38, 9))";
constexpr const char *to_bignumeric = "trim_scale(round($1, 38))";

// BigQuery's functions on numbers, text, arrays and JSON. spark.cpp has IF, and openmldb.cpp has IFNULL.

constexpr auto bigquery_shared_function_rows = std::to_array<Translation>({
    {"safe_divide(nine_decimals, narrow|bigint|numeric)", "CAST($1 / NULLIF($2, 0) AS numeric(38, 9))"},
    {"safe_divide(any, any)", "CAST($1 AS float8) / NULLIF(CAST($2 AS float8), 0)"},
    {"ieee_divide(any::float8, any::float8)", "feature_ext.ieee_divide($0)"},
    {"is_nan(any::float8)", "$1 = 'NaN'"},
    {"is_inf(any::float8)", "abs($1) = 'Infinity'"},
    {"error(text)", "feature_ext.raise_error($1)"},
    {"rand()", "random()"},
    {"generate_uuid uuid()", "CAST(gen_random_uuid() AS text)"},

    {"split(text)", "feature_ext.split_text($1, ',')"},
    {"split(text, text)", "feature_ext.split_text($0)"},
    {"instr(text, text)", "strpos($0)"},
    {"ends_with endswith(text, text)", "feature_ext.has_suffix($0)"},
    {"contains_substr(text, literal)", "strpos(lower(normalize($1, NFKC)), lower(normalize($2, NFKC))) > 0"},
    {"byte_length(text|bytes)", "octet_length($1)"},
    {"to_hex(bytes)", "encode($1, 'hex')"},
    {"from_hex(text)", "decode($1, 'hex')"},
    {"to_base64(bytes)", "translate(encode($1, 'base64'), chr(10), '')"},
    {"from_base64 unbase64(text)", "decode($1, 'base64')"},
    {"net.host(text)", "feature_ext.url_host($1)"},

    {"array_length(array)", "feature_ext.array_size($1)"},
    {"array_concat(array, array)", "feature_ext.concat_arrays($0)"},
    {"array_concat(array, array, array)", "feature_ext.concat_arrays(feature_ext.concat_arrays($1, $2), $3)"},
    {"array_reverse(array)", "feature_ext.reversed_array($1)"},
    {"array_first(array)", "feature_ext.array_element($1, 0, 0, false)"},
    {"array_last(array)", "feature_ext.array_element(feature_ext.reversed_array($1), 0, 0, false)"},
    {"generate_array(integer::int8, integer::int8)", "feature_ext.generate_array($0, 1)"},
    {"generate_array(integer::int8, integer::int8, integer::int8)", "feature_ext.generate_array($0)"},
    {"generate_array(narrow|bigint|float|fraction::float8, narrow|bigint|float|fraction::float8)",
     "feature_ext.generate_doubles($0, 1)"},
    {"generate_array(narrow|bigint|float|fraction::float8, narrow|bigint|float|fraction::float8, "
     "narrow|bigint|float|fraction::float8)",
     "feature_ext.generate_doubles($0)"},
    {"generate_array(any...)", nullptr},

    {"json_value json_extract_scalar(json, text)",
     "feature_ext.json_scalar_text(CAST($1 AS json) #> feature_ext.json_path($2))"},
    {"json_value json_extract_scalar(text, text)",
     "feature_ext.json_scalar_text(feature_ext.json_or_null($1) #> feature_ext.json_path($2))"},
    {"json_value json_extract_scalar(json)", "feature_ext.json_scalar_text(CAST($1 AS json))"},
    {"json_value json_extract_scalar(text)", "feature_ext.json_scalar_text(feature_ext.json_or_null($1))"},
    {"json_query json_extract(json, text)", "$1 #> feature_ext.json_path($2)"},
    {"json_query json_extract(text, text)",
     "feature_ext.json_compact_text(feature_ext.json_or_null($1) #> feature_ext.json_path($2))"},
    {"json_value_array json_extract_string_array(json, text)",
     "feature_ext.json_texts(CAST($1 AS json) #> feature_ext.json_path($2), true)"},
    {"json_value_array json_extract_string_array(text, text)",
     "feature_ext.json_texts(feature_ext.json_or_null($1) #> feature_ext.json_path($2), true)"},
    {"json_value_array json_extract_string_array(json)", "feature_ext.json_texts(CAST($1 AS json), true)"},
    {"json_value_array json_extract_string_array(text)",
     "feature_ext.json_texts(feature_ext.json_or_null($1), true)"},
    {"json_query_array json_extract_array(json, text)",
     "feature_ext.json_texts(CAST($1 AS json) #> feature_ext.json_path($2), false)"},
    {"json_query_array json_extract_array(text, text)",
     "feature_ext.json_texts(feature_ext.json_or_null($1) #> feature_ext.json_path($2), false)"},
    {"json_query_array json_extract_array(json)", "feature_ext.json_texts(CAST($1 AS json), false)"},
    {"json_query_array json_extract_array(text)",
     "feature_ext.json_texts(feature_ext.json_or_null($1), false)"},
    {"parse_json(text)", "CAST($1 AS jsonb)"},
    {"to_json_string(any)", "feature_ext.bigquery_json($1)"},
});
constexpr std::span<const Translation> bigquery_shared_functions = bigquery_shared_function_rows;

// These names mean something else in PostgreSQL, or in Spark.
constexpr auto bigquery_function_rows = std::to_array<Translation>({
    {"log(any::float8)", "ln($1)"},
    {"log(any::float8, any::float8)", "ln($1) / ln($2)"},
    {"sqrt exp ln log10 abs(fraction::float8)", as_written},
    {"pow power(integer|fraction::float8, integer|fraction::float8)", as_written},
    {"round(float|fraction::float8)", "feature_ext.round_binary($1, 0)"},
    {"round(float|fraction|narrow|bigint::float8, integer)", "feature_ext.round_binary($0)"},
    {"trunc(float|fraction|narrow|bigint::float8, integer)", "feature_ext.trunc_binary($0)"},
    {"abs sign round trunc ceil ceiling floor sqrt exp ln log10(small_decimal)", as_written, to_numeric},
    {"round trunc(small_decimal, integer::int4)", as_written, to_numeric},
    {"mod div pow power(small_decimal, integer|fraction|small_decimal)", as_written, to_numeric},
    {"mod div pow power(integer|fraction, small_decimal)", as_written, to_numeric},
    {"round trunc(numeric, bigint::int4)", as_written},
    {"div(integer::int8, integer::int8)", "$1 / $2"},

    {"safe_divide(small_decimal, narrow|bigint|fraction|small_decimal)", "round($1, 18) / NULLIF($2, 0)",
     to_numeric},
    {"safe_divide(narrow|bigint|fraction, small_decimal)", "round($1, 18) / NULLIF($2, 0)", to_numeric},
    {"safe_divide(big_decimal, narrow|bigint|numeric)", "round($1, 76) / NULLIF($2, 0)", to_bignumeric},
    {"safe_divide(narrow|bigint|numeric, big_decimal)", "round($1, 76) / NULLIF($2, 0)", to_bignumeric},
    {"min max(boolean::int4)", as_written, "$1 <> 0"},
    {"sum(bigint)", as_written, "CAST($1 AS bigint)"},
    {"avg stddev stddev_samp stddev_pop variance var_samp var_pop(narrow|bigint|fraction::float8)",
     as_written},
    {"sum avg min max(small_decimal)", as_written, to_numeric},

    {"upper(text)", "upper(feature_ext.before_upper($1))"},
    {"lower(text)", "lower(feature_ext.before_lower($1))"},
    {"contains_substr(text, literal)", "strpos(upper(feature_ext.before_upper(lower(normalize($1, NFKC)))), "
                                       "upper(feature_ext.before_upper(lower(normalize($2, NFKC))))) > 0"},
    {"btrim(text)", "feature_ext.trim_white_space($1, true, true)"},
    {"ltrim(text)", "feature_ext.trim_white_space($1, true, false)"},
    {"rtrim(text)", "feature_ext.trim_white_space($1, false, true)"},
    {"substring substr(text, integer::int4)", "feature_ext.substring_from($0)"},
    {"substring substr(text, integer::int4, integer::int4)",
     "substr(feature_ext.substring_from($1, $2), 1, $3)"},
    {"substring substr(bytes, any...)", nullptr},
    {"left(text, integer)", "left($1, feature_ext.in_range($2, 0, 2147483647, 'the length'))"},
    {"right(text, integer)", "right($1, feature_ext.in_range($2, 0, 2147483647, 'the length'))"},
    {"lpad rpad repeat(text, bigint::int4)", as_written},
    {"lpad rpad(text, bigint::int4, text)", as_written},
    {"chr(bigint::int4)", as_written},
    {"instr(text, text, integer)",
     "feature_ext.position_from($1, $2, feature_ext.in_range($3, 1, 2147483647, 'the position'))"},
    {"initcap(text)", "feature_ext.capitalize_words($1, E' \\t\\n\\r\\f[](){}/|\\\\<>!?@\"^#$&~_,.:;*%+-')"},
    {"initcap(text, text)", "feature_ext.capitalize_words($0)"},
    {"format(text, any...)", "feature_ext.bigquery_format($0)"},
    {"format(text)", "feature_ext.bigquery_format($1)"},
    {"format initcap(any...)", nullptr},
    {"md5(any)", "decode(md5($1), 'hex')"},
    {"sha256 sha512(typed_text::bytea)", as_written},
    {"to_hex(number)", nullptr},
    {"int64(json)", "CAST(CAST($1 AS text) AS bigint)"},
    {"int64(any::int8)", "$1"},
    {"string(json)", "$1 #>> '{}'"},
    {"string(any::text)", "$1"},
    {"to_json(any)", "CAST(feature_ext.bigquery_json($1) AS jsonb)"},
    {"regexp_extract regexp_substr(text, text)", "feature_ext.regexp_extract($0)"},
    {"regexp_extract regexp_substr(text, text, integer)",
     "feature_ext.regexp_extract(substr($1, feature_ext.in_range($3, 1, 2147483647, 'the position')), $2)"},
    {"regexp_extract regexp_substr(text, text, integer, integer)",
     "(feature_ext.regexp_extract_all(substr($1, feature_ext.in_range($3, 1, 2147483647, 'the position')), "
     "$2))[feature_ext.in_range($4, 1, 2147483647, 'the occurrence')]"},
    {"regexp_extract(any...)", nullptr},
    {"regexp_extract_all(text, text)", "feature_ext.regexp_extract_all($0)"},
    {"regexp_extract_all(any...)", nullptr},
    {"regexp_replace(text, text, text)", "feature_ext.replace_matches($0, false)"},
    {"regexp_instr(any...)", nullptr},
    {"regexp_substr(any...)", nullptr},
});
constexpr std::span<const Translation> bigquery_functions = bigquery_function_rows;

// BigQuery's functions on dates and times.

constexpr auto bigquery_shared_time_rows = std::to_array<Translation>({
    {"timestamp_diff(time, time, fixed_part)",
     "feature_ext.parts_elapsed(feature_ext.utc($1), feature_ext.utc($2), $3)"},
    {"timestamp_trunc(timestamp, part)", "feature_ext.truncate_time($0)"},
    {"timestamp_trunc(timestamp, part, text)", "feature_ext.truncate_in_zone($0)"},
    {"timestamp_trunc(time, part)", "feature_ext.truncate_time(feature_ext.utc($1), $2) AT TIME ZONE 'UTC'"},
    {"timestamp_trunc(time, part, text)",
     "feature_ext.truncate_in_zone(feature_ext.utc($1), $2, $3) AT TIME ZONE 'UTC'"},

    {"date_add(timestamp, interval)", "$1 + $2"},
    {"date_add(timestamptz, interval)", "feature_ext.timestamp_add($0)"},
    {"date_add(time, interval)", "CAST(feature_ext.utc_date($1) + $2 AS date)"},
    {"date_sub(timestamp, interval)", "$1 - $2"},
    {"date_sub(timestamptz, interval)", "feature_ext.timestamp_sub($0)"},
    {"date_sub(time, interval)", "CAST(feature_ext.utc_date($1) - $2 AS date)"},
    {"date_diff(timestamptz, time, fixed_part)",
     "feature_ext.parts_elapsed(feature_ext.utc($1), feature_ext.utc($2), $3)"},
    {"date_diff(timestamptz, any, part)", nullptr},
    {"date_diff(time, time, part)", "feature_ext.parts_begun(feature_ext.utc($1), feature_ext.utc($2), $3)"},
    {"date_trunc(timestamp, part)", "feature_ext.truncate_time($0)"},
    {"date_trunc(timestamptz, part)",
     "feature_ext.truncate_time(feature_ext.utc($1), $2) AT TIME ZONE 'UTC'"},
    {"date_trunc(time, calendar_part)",
     "CAST(feature_ext.truncate_time(feature_ext.utc_date($1), $2) AS date)"},
    {"date_trunc(timestamptz, part, text)",
     "feature_ext.truncate_in_zone(feature_ext.utc($1), $2, $3) AT TIME ZONE 'UTC'"},
    {"datetime_add(time, interval)", "feature_ext.utc($1) + $2"},
    {"datetime_sub(time, interval)", "feature_ext.utc($1) - $2"},
    {"datetime_diff(timestamptz, time, fixed_part)",
     "feature_ext.parts_elapsed(feature_ext.utc($1), feature_ext.utc($2), $3)"},
    {"datetime_diff(time, time, part)",
     "feature_ext.parts_begun(feature_ext.utc($1), feature_ext.utc($2), $3)"},
    {"datetime_trunc(time, part)", "feature_ext.truncate_time(feature_ext.utc($1), $2)"},
    {"last_day(time)", "feature_ext.last_day_of(feature_ext.utc_date($1), 'month')"},
    {"last_day(time, calendar_part)", "feature_ext.last_day_of(feature_ext.utc_date($1), $2)"},
    {"time_add(clock, interval)", "$1 + $2"},
    {"time_sub(clock, interval)", "$1 - $2"},
    {"time_diff(clock, clock, fixed_part)",
     "feature_ext.parts_begun(date '2000-01-01' + $1, date '2000-01-01' + $2, $3)"},
    {"time_trunc(clock, fixed_part)", "CAST(feature_ext.truncate_time(date '2000-01-01' + $1, $2) AS time)"},

    {"unix_seconds(time)", "feature_ext.to_epoch(feature_ext.utc($1), 1)"},
    {"unix_millis(time)", "feature_ext.to_epoch(feature_ext.utc($1), 1000)"},
    {"unix_micros(time)", "feature_ext.to_epoch(feature_ext.utc($1), 1000000)"},
    {"timestamp_seconds(integer)", "feature_ext.from_epoch($1, 1) AT TIME ZONE 'UTC'"},
    {"timestamp_millis(integer)", "feature_ext.from_epoch($1, 1000) AT TIME ZONE 'UTC'"},
    {"timestamp_micros(integer)", "feature_ext.from_epoch($1, 1000000) AT TIME ZONE 'UTC'"},
    {"unix_date(time)", "feature_ext.utc_date($1) - date '1970-01-01'"},
    {"date_from_unix_date(integer::int4)", "date '1970-01-01' + $1"},

    {"date(integer::int4, integer::int4, integer::int4)", "make_date($0)"},
    {"date(time, text)", "CAST(feature_ext.utc_to_local(feature_ext.utc($1), $2) AS date)"},
    {"datetime(date, clock)", "$1 + $2"},
    {"datetime(time, text)", "feature_ext.utc_to_local(feature_ext.utc($1), $2)"},
    {"datetime(integer::int4, integer::int4, integer::int4, integer::int4, integer::int4, integer::int4)",
     "make_timestamp($0)"},
    {"time(integer::int4, integer::int4, integer::int4)", "make_time($0)"},
    {"time(time, text)", "CAST(feature_ext.utc_to_local(feature_ext.utc($1), $2) AS time)"},
    {"timestamp(date|timestamp, text)",
     "feature_ext.local_to_utc(feature_ext.utc($1), $2) AT TIME ZONE 'UTC'"},
    {"timestamp(text, text)", "feature_ext.utc_of_text_in_zone($0) AT TIME ZONE 'UTC'"},
    {"current_date(text)", "CAST(feature_ext.utc_to_local(feature_ext.utc(CURRENT_TIMESTAMP), $1) AS date)"},
    {"current_datetime()", "feature_ext.utc(CURRENT_TIMESTAMP)"},
    {"current_datetime(text)", "feature_ext.utc_to_local(feature_ext.utc(CURRENT_TIMESTAMP), $1)"},
    {"generate_date_array(time::date, time::date)", "feature_ext.generate_array($1, $2, interval '1 day')"},
    {"generate_date_array(time::date, time::date, interval)", "feature_ext.generate_array($0)"},
    {"generate_timestamp_array(time::timestamptz, time::timestamptz, interval)",
     "feature_ext.generate_array($0)"},

    {"format_date format_datetime format_timestamp(text, time)",
     "feature_ext.format_time($1, feature_ext.utc($2), 'UTC')"},
    {"format_timestamp(text, time, text)", "feature_ext.format_time($1, feature_ext.utc($2), $3)"},
    {"format_time(text, clock)", "feature_ext.format_time($1, date '1970-01-01' + $2, 'UTC')"},
    {"parse_date(text, text)", "CAST(feature_ext.parse_time($0, 'UTC', false) AS date)"},
    {"parse_time(text, text)", "CAST(feature_ext.parse_time($0, 'UTC', false) AS time)"},
    {"parse_datetime(text, text)", "feature_ext.parse_time($0, 'UTC', false)"},
    {"parse_timestamp(text, text)", "feature_ext.parse_time($0, 'UTC', false) AT TIME ZONE 'UTC'"},
    {"parse_timestamp(text, text, text)", "feature_ext.parse_time($0, false) AT TIME ZONE 'UTC'"},
    {"safe.parse_date(text, text)", "CAST(feature_ext.parse_time($0, 'UTC', true) AS date)"},
    {"safe.parse_time(text, text)", "CAST(feature_ext.parse_time($0, 'UTC', true) AS time)"},
    {"safe.parse_datetime(text, text)", "feature_ext.parse_time($0, 'UTC', true)"},
    {"safe.parse_timestamp(text, text)", "feature_ext.parse_time($0, 'UTC', true) AT TIME ZONE 'UTC'"},
    {"safe.parse_timestamp(text, text, text)", "feature_ext.parse_time($0, true) AT TIME ZONE 'UTC'"},
});
constexpr std::span<const Translation> bigquery_shared_times = bigquery_shared_time_rows;

// These names mean something else in PostgreSQL.
constexpr auto bigquery_time_rows = std::to_array<Translation>({
    {"extract('date', instant)", "feature_ext.utc_date($2)"},
    {"extract('dayofweek', instant)", "feature_ext.time_field('dow', feature_ext.utc($2)) + 1"},
    {"extract('dayofyear', instant)", "feature_ext.time_field('doy', feature_ext.utc($2))"},
    {"extract('isoweek', instant)", "feature_ext.time_field('week', feature_ext.utc($2))"},
    {"extract('week', instant)", "feature_ext.sundays_in_year(feature_ext.utc($2))"},
    {"extract('sunday'|'monday'|'tuesday'|'wednesday'|'thursday'|'friday'|'saturday', instant)",
     "feature_ext.week_of_year(feature_ext.utc($2), $1)"},
    {"extract('time', instant)", "CAST(feature_ext.utc($2) AS time)"},
    {"extract('datetime', instant)", "feature_ext.utc($2)"},
    {"extract('millisecond', instant)", "feature_ext.time_field($1, feature_ext.utc($2)) % 1000"},
    {"extract('microsecond', instant)", "feature_ext.time_field($1, feature_ext.utc($2)) % 1000000"},
    {"extract('epoch', instant)", "extract(epoch FROM $2)"},
    {"extract(text, instant)", "feature_ext.time_field($1, feature_ext.utc($2))"},
    {"extract('millisecond', clock|interval)", as_written, "CAST(trunc($1) AS integer) % 1000"},
    {"extract('microsecond', clock|interval)", as_written, "CAST($1 AS integer) % 1000000"},
    {"extract('epoch', any)", as_written},
    {"extract(text, clock|interval)", as_written, "CAST(trunc($1) AS bigint)"},
    {"timestamp(date, text)", "feature_ext.local_to_utc(feature_ext.utc($1), $2) AT TIME ZONE 'UTC'"},
    {"date(time)", "feature_ext.utc_date($1)"},
    {"time(instant)", "CAST(feature_ext.utc($1) AS time)"},
    {"make_interval(any, any, any...)", nullptr},
});
constexpr std::span<const Translation> bigquery_times = bigquery_time_rows;

// BigQuery's casts and operators. utc.cpp has those between times.

constexpr auto bigquery_conversion_rows = std::to_array<Translation>({
    {"CAST(typed_text, boolean|number|instant)", "feature_ext.bigquery_cast($1, $2, false)"},
    {"SAFE_CAST(typed_text, boolean|number|instant)", "feature_ext.bigquery_cast($1, $2, true)"},
    {"CAST(typed_text, bytes)", "convert_to($1, 'UTF8')"},
    {"CAST(bytes, typed_text)", "convert_from($1, 'UTF8')"},
    {"CAST(float|numeric|instant|clock, typed_text)", "feature_ext.bigquery_text($1)"},
    {"CAST(interval, typed_text)", nullptr},
    {"CAST(float, integer)", "feature_ext.round_half_away($1)"},
    {"CAST(boolean, integer)", "CAST($1 AS integer)"},
    {"CAST(integer, boolean)", "$1 <> 0"},

    // Every integer has 64 bits, and 1.5 is a double except beside a NUMERIC.
    {"+ - *(narrow::int8, narrow)", as_written},
    {"/(integer|literal::float8, integer|literal::float8)", as_written},
    {"+ - * /(fraction::float8, narrow|bigint|fraction::float8)", as_written},
    {"+ - * /(narrow|bigint::float8, fraction::float8)", as_written},
    {"+ - *(small_decimal, integer|fraction|small_decimal)", as_written, to_numeric},
    {"+ - *(integer|fraction, small_decimal)", as_written, to_numeric},
    {"*(numeric, numeric)", as_written, to_bignumeric},
    // PostgreSQL may give a quotient as few as 16 digits. One of NUMERIC has 9 decimals, and of
    // BIGNUMERIC 38.
    {"/(small_decimal, narrow|bigint|fraction|small_decimal)", "round($1, 18) / $2", to_numeric},
    {"/(narrow|bigint|fraction, small_decimal)", "round($1, 18) / $2", to_numeric},
    {"/(narrow|bigint|numeric, narrow|bigint|numeric)", "round($1, 76) / $2", to_bignumeric},
    {"<<(integer::int8, integer)",
     "feature_ext.shift_bits($1, feature_ext.in_range($2, 0, 2147483647, 'a shift'))"},
    {">>(integer::int8, integer)",
     "feature_ext.shift_bits($1, -feature_ext.in_range($2, 0, 2147483647, 'a shift'))"},
    {"IN(timestamptz, literal::timestamptz)", as_written},
    {"+ -(date, bigint::int4)", as_written},
    {"+(bigint::int4, date)", as_written},
    {"||(float|numeric|instant::text, text)", as_written},
    {"||(text, float|numeric|instant::text)", as_written},
    {"||(typed_array, typed_array)", "feature_ext.concat_arrays($0)"},
    {"=(struct, struct)", "$1 OPERATOR(feature_ext.~==~) $2"},
    {"<>(struct, struct)", "NOT feature_ext.fields_equal($0)"},

    // Every comparison with NaN is false, except <>. To PostgreSQL it is the greatest number. Where it can,
    // the operator stays, for indexes and joins.
    {">(plain_maybe_nan, plain_number)", "$1 > $2 AND ($1 <> 'NaN' OR $2 IS NULL)"},
    {">=(plain_maybe_nan, plain_number)", "$1 >= $2 AND ($1 <> 'NaN' OR $2 IS NULL)"},
    {"<(plain_number, plain_maybe_nan)", "$1 < $2 AND ($2 <> 'NaN' OR $1 IS NULL)"},
    {"<=(plain_number, plain_maybe_nan)", "$1 <= $2 AND ($2 <> 'NaN' OR $1 IS NULL)"},
    {"=(plain_maybe_nan, plain_maybe_nan)", "$1 = $2 AND ($1 <> 'NaN' OR $2 IS NULL)"},
    {">(maybe_nan::float8, number::float8)", "feature_ext.ieee_compare($2, $1) < 0"},
    {">=(maybe_nan::float8, number::float8)", "feature_ext.ieee_compare($2, $1) <= 0"},
    {"<(number::float8, maybe_nan::float8)", "feature_ext.ieee_compare($0) < 0"},
    {"<=(number::float8, maybe_nan::float8)", "feature_ext.ieee_compare($0) <= 0"},
    {"=(maybe_nan::float8, maybe_nan::float8)", "feature_ext.ieee_compare($0) = 0"},
    {"<>(maybe_nan::float8, maybe_nan::float8)", "feature_ext.ieee_compare($0) <> 0"},

    // The difference has hours, however many, and no days.
    {"-(timestamptz, timestamptz)", as_written,
     "make_interval(secs => CAST(extract(epoch FROM $1) AS float8))"},
});
constexpr std::span<const Translation> bigquery_conversions = bigquery_conversion_rows;

void make_fractions_doubles(Statement & /*statement*/, Node *node) {
    for (ResTarget *target : each<ResTarget>(castNode(SelectStmt, node)->targetList)) {
        if (target->name != nullptr && is_fraction(target->val))
            target->val = as_node(make_cast(target->val, makeTypeNameFromOid(FLOAT8OID, -1)));
    }
}

} // namespace feature_ext::dialect
