// Reads and checks the arguments that several window functions have in common.
#include "functions/window_arguments.h"

extern "C" {
#include <nodes/nodeFuncs.h>
#include <parser/parse_coerce.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

namespace feature_ext {

TimeType::TimeType(const WindowFunc *call) : function_(call->winfnoid) {
    const Oid type = getBaseType(exprType(static_cast<const Node *>(linitial(call->args))));
    is_date_ = type == DATEOID;
    if (!is_date_ && type != TIMESTAMPOID && type != TIMESTAMPTZOID)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("time argument of %s must be a timestamp or a date, not %s", get_func_name(function_),
                       format_type_be(type)),
                TypeCategory(type) == TYPCATEGORY_NUMERIC
                    ? errhint("Use to_timestamp(x) for seconds since 1970, or to_timestamp(x / 1000.0) for "
                              "milliseconds.")
                    : errhint("Cast it to timestamp, timestamptz or date."));
}

Timestamp TimeType::midnight_of(Datum date) {
    return DatumGetTimestamp(DirectFunctionCall1(date_timestamp, date));
}

void TimeType::fail_infinite(Oid function) {
    ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
            errmsg("%s cannot measure from or to an infinite time", get_func_name(function)),
            errhint("Leave such rows out with isfinite(), or make their time NULL."));
    pg_unreachable();
}

kernels::TimeUnit parse_time_unit(Datum name) {
    using enum kernels::TimeUnit;
    static constexpr std::array<std::pair<const char *, kernels::TimeUnit>, 4> units{
        {{"seconds", seconds}, {"minutes", minutes}, {"hours", hours}, {"days", days}}};

    char *given = TextDatumGetCString(name);
    for (const auto &[known, unit] : units) {
        if (pg_strcasecmp(given, known) == 0) {
            pfree(given);
            return unit;
        }
    }
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("time unit \"%s\" is not known", given),
            errhint("The units are \"seconds\", \"minutes\", \"hours\" and \"days\"."));
    pg_unreachable();
}

void fail_integer_overflow(Oid function, int64 result, const char *hint) {
    ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
            errmsg("result %lld of %s is out of range for type integer", static_cast<long long>(result),
                   get_func_name(function)),
            errhint("%s", hint));
    pg_unreachable();
}

} // namespace feature_ext
