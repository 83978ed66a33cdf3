// feature_ext.exact_interval(i): the interval with each day as 24 hours, for timestamp_add and timestamp_sub.
#include "pg/postgres.h"

extern "C" {
#include <common/int.h>
#include <utils/timestamp.h>
}

SQL_FUNCTION(feature_ext_exact_interval) {
    const Interval *given = PG_GETARG_INTERVAL_P(0);
    if (given->month != 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("timestamp_add and timestamp_sub cannot count months, quarters or years"),
                errdetail("Their length varies."),
                errhint("Use the operator + or - for calendar arithmetic."));
    auto *exact = static_cast<Interval *>(palloc0(sizeof(Interval)));
    if (pg_mul_s64_overflow(given->day, USECS_PER_DAY, &exact->time) ||
        pg_add_s64_overflow(exact->time, given->time, &exact->time))
        ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE), errmsg("interval out of range"));
    PG_RETURN_INTERVAL_P(exact);
}
