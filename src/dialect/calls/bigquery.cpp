// BigQuery's scalar functions. spark.cpp has IF, and openmldb.cpp has IFNULL.
#include "dialect/calls/translations.h"
#include "dialect/deferred.h"
#include "dialect/form.h"

namespace feature_ext::dialect {
namespace {

constexpr auto anywhere = std::to_array<Translation>({
    {"safe_divide(any, any)", "CAST($1 AS float8) / NULLIF(CAST($2 AS float8), 0)"},
    {"array_length(array)", "feature_ext.array_size($1)"},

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
    {"date_diff(timestamptz, any, part)", nullptr},
    {"date_diff(time, time, part)", "feature_ext.parts_begun(feature_ext.utc($1), feature_ext.utc($2), $3)"},
    {"date_trunc(timestamp, part)", "feature_ext.truncate_time($0)"},
    {"date_trunc(timestamptz, part)",
     "feature_ext.truncate_time(feature_ext.utc($1), $2) AT TIME ZONE 'UTC'"},
    {"date_trunc(time, calendar_part)",
     "CAST(feature_ext.truncate_time(feature_ext.utc_date($1), $2) AS date)"},
    {"datetime_add(time, interval)", "feature_ext.utc($1) + $2"},
    {"datetime_sub(time, interval)", "feature_ext.utc($1) - $2"},
    {"datetime_diff(time, time, part)",
     "feature_ext.parts_begun(feature_ext.utc($1), feature_ext.utc($2), $3)"},
    {"datetime_trunc(time, part)", "feature_ext.truncate_time(feature_ext.utc($1), $2)"},
    {"last_day(any, part)", nullptr},
    {"time_diff(any, any, part)", nullptr},
    {"time_trunc(any, part)", nullptr},

    {"unix_seconds(time)", "feature_ext.to_epoch(feature_ext.utc($1), 1)"},
    {"unix_millis(time)", "feature_ext.to_epoch(feature_ext.utc($1), 1000)"},
    {"unix_micros(time)", "feature_ext.to_epoch(feature_ext.utc($1), 1000000)"},
    {"timestamp_seconds(integer)", "feature_ext.from_epoch($1, 1) AT TIME ZONE 'UTC'"},
    {"timestamp_millis(integer)", "feature_ext.from_epoch($1, 1000) AT TIME ZONE 'UTC'"},
    {"timestamp_micros(integer)", "feature_ext.from_epoch($1, 1000000) AT TIME ZONE 'UTC'"},
});

// These names mean something else in PostgreSQL, or in Spark.
constexpr auto in_own_dialect = std::to_array<Translation>({
    {"log(any)", "ln($1)"},
    {"log(any, any)", "ln($1) / ln($2)"},
    {"round(float)", "feature_ext.round_half_up($1, 0)"},
    {"md5(any)", "decode(md5($1), 'hex')"},
    {"format(any...)", nullptr},
    {"initcap(any...)", nullptr},
    {"substring(text, integer)", "feature_ext.substring_from($0)"},
    {"substring(text, integer, integer)", "substr(feature_ext.substring_from($1, $2), 1, $3)"},
    {"substr(text, integer)", "feature_ext.substring_from($0)"},
    {"substr(text, integer, integer)", "substr(feature_ext.substring_from($1, $2), 1, $3)"},
    {"regexp_extract(text, text)", "feature_ext.regexp_extract($0)"},
    {"regexp_extract(any...)", nullptr},
    {"regexp_extract_all(text, text)", "feature_ext.regexp_extract_all($0)"},
    {"regexp_extract_all(any...)", nullptr},
    {"regexp_replace(text, text, text)", "feature_ext.replace_matches($0, false)"},
    {"regexp_instr(any...)", nullptr},
    {"regexp_substr(any...)", nullptr},

    // AT TIME ZONE, where PostgreSQL takes +09:00 to be west of Greenwich.
    {"timezone(text, timestamptz)", "feature_ext.utc_to_local(feature_ext.utc($2), $1)"},
    {"date(timestamptz)", "feature_ext.utc_date($1)"},
    {"extract('date', instant)", "feature_ext.utc_date($2)"},
    {"extract('dayofweek', instant)", "feature_ext.time_field('dow', feature_ext.utc($2)) + 1"},
    {"extract('dayofyear', instant)", "feature_ext.time_field('doy', feature_ext.utc($2))"},
    {"extract('isoweek', instant)", "feature_ext.time_field('week', feature_ext.utc($2))"},
    {"extract('week', instant)", "feature_ext.sundays_in_year(feature_ext.utc($2))"},
    {"extract('millisecond', instant)", "feature_ext.time_field($1, feature_ext.utc($2)) % 1000"},
    {"extract('microsecond', instant)", "feature_ext.time_field($1, feature_ext.utc($2)) % 1000000"},
    {"extract('epoch', instant)", "extract(epoch FROM $2)"},
    {"extract(text, instant)", "feature_ext.time_field($1, feature_ext.utc($2))"},
});

// GREATEST and LEAST are NULL if any argument is.
void propagate_nulls(Statement &statement, Node *node) {
    if (statement.switches != &switches_of(Dialect::bigquery))
        return;
    const auto *extreme = castNode(MinMaxExpr, node);
    const char *name = extreme->op == IS_GREATEST ? "greatest" : "least";
    const FuncCall *call =
        makeFuncCall(list_of(makeString(pstrdup(name))), NIL, COERCE_EXPLICIT_CALL, extreme->location);
    Node *result = nth<Node>(extreme->args, 0);
    for (Node *next : each<Node>(extreme->args).subspan(1))
        result =
            fill_form(statement, psprintf("feature_ext.%s_or_null($0)", name), call, list_of(result, next));
    replace_expression(statement, node, result, name);
}

const Registered<Translations> shared({.rows = anywhere});
const Registered<Translations> own({.only_in = Dialect::bigquery, .rows = in_own_dialect});
const Registered<TreeRule> extremes({.node = T_MinMaxExpr, .apply = propagate_nulls});

} // namespace
} // namespace feature_ext::dialect
