// The other systems' arithmetic, and their order of floats.
#include "pg/postgres.h"

extern "C" {
#include <utils/builtins.h>
#include <utils/float.h>
#include <utils/sortsupport.h>
}

using namespace feature_ext;

// Arithmetic that PostgreSQL lacks, or does in another way.

namespace {

// BigQuery rounds the binary value, so 2.675, which lies just below, gives 2.67.
Datum to_digits(FunctionCallInfo fcinfo, long double (*to_whole)(long double)) {
    constexpr int64 most_digits = 400;
    const double value = PG_GETARG_FLOAT8(0);
    const int64 digits = std::clamp(PG_GETARG_INT64(1), -most_digits, most_digits);
    const long double scale = std::pow(10.0L, std::abs(digits));
    PG_RETURN_FLOAT8(
        static_cast<double>(digits >= 0 ? to_whole(value * scale) / scale : to_whole(value / scale) * scale));
}

} // namespace

SQL_FUNCTION(feature_ext_round_binary) {
    return to_digits(fcinfo, roundl);
}

SQL_FUNCTION(feature_ext_trunc_binary) {
    return to_digits(fcinfo, truncl);
}

SQL_FUNCTION(feature_ext_float_remainder) {
    PG_RETURN_FLOAT8(std::fmod(PG_GETARG_FLOAT8(0), PG_GETARG_FLOAT8(1)));
}

SQL_FUNCTION(feature_ext_ieee_compare) {
    const double a = PG_GETARG_FLOAT8(0);
    const double b = PG_GETARG_FLOAT8(1);
    PG_RETURN_FLOAT8(a == b ? 0 : a - b);
}

SQL_FUNCTION(feature_ext_ieee_divide) {
    PG_RETURN_FLOAT8(PG_GETARG_FLOAT8(0) / PG_GETARG_FLOAT8(1));
}

SQL_FUNCTION(feature_ext_in_range) {
    const int64 value = PG_GETARG_INT64(0);
    if (value < PG_GETARG_INT32(1) || value > PG_GETARG_INT32(2))
        ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
                errmsg("%s must be between %d and %d", text_to_cstring(PG_GETARG_TEXT_PP(3)),
                       PG_GETARG_INT32(1), PG_GETARG_INT32(2)));
    PG_RETURN_INT32(static_cast<int32>(value));
}

// BigQuery's order of floats, in which NaN is the least. It is PostgreSQL's order of the negated values,
// reversed.

namespace {

int compare(double a, double b) {
    return static_cast<int>(float8_lt(-a, -b)) - static_cast<int>(float8_gt(-a, -b));
}

Datum in_range(FunctionCallInfo fcinfo, double value, double base) {
    return DirectFunctionCall5(in_range_float8_float8, Float8GetDatum(-value), Float8GetDatum(-base),
                               PG_GETARG_DATUM(2), BoolGetDatum(!PG_GETARG_BOOL(3)),
                               BoolGetDatum(!PG_GETARG_BOOL(4)));
}

} // namespace

SQL_FUNCTION(feature_ext_nan_first_float4_support) {
    reinterpret_cast<SortSupport>(PG_GETARG_POINTER(0))->comparator = [](Datum a, Datum b, SortSupport) {
        return compare(DatumGetFloat4(a), DatumGetFloat4(b));
    };
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_nan_first_float8_support) {
    reinterpret_cast<SortSupport>(PG_GETARG_POINTER(0))->comparator = [](Datum a, Datum b, SortSupport) {
        return compare(DatumGetFloat8(a), DatumGetFloat8(b));
    };
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_nan_first_float4_in_range) {
    return in_range(fcinfo, PG_GETARG_FLOAT4(0), PG_GETARG_FLOAT4(1));
}

SQL_FUNCTION(feature_ext_nan_first_float8_in_range) {
    return in_range(fcinfo, PG_GETARG_FLOAT8(0), PG_GETARG_FLOAT8(1));
}

SQL_FUNCTION(feature_ext_refuse_nan) {
    const Oid type = get_fn_expr_argtype(fcinfo->flinfo, 0);
    if ((type == FLOAT8OID && std::isnan(PG_GETARG_FLOAT8(0))) ||
        (type == FLOAT4OID && std::isnan(PG_GETARG_FLOAT4(0))))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("NaN is not supported in %s in dialect \"bigquery\"",
                       text_to_cstring(PG_GETARG_TEXT_PP(1))),
                errhint("Leave such values out with IS_NAN."));
    return PG_GETARG_DATUM(0);
}
