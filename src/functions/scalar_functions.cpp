// The scalar functions that need no file of their own.
#include "kernels/normal.h"
#include "pg/citus.h"
#include "pg/names.h"

extern "C" {
#include <commands/dbcommands.h>
#include <common/int.h>
#include <utils/builtins.h>
#include <utils/fmgrprotos.h>
#include <utils/timestamp.h>
#include <utils/varlena.h>
}

namespace {
const feature_ext::kernels::Ziggurat ziggurat;
}

// randn(): a standard normal number from the generator behind random(), so that setseed() governs it.
SQL_FUNCTION(feature_ext_randn) {
    // Neither function has arguments, so random() can share the call.
    PG_RETURN_FLOAT8(ziggurat.draw([fcinfo] { return DatumGetFloat8(drandom(fcinfo)); }));
}

// table_exists(name): whether a table or view has that name, in any letter case. A malformed name gives
// false, not an error.
SQL_FUNCTION(feature_ext_table_exists) {
    using namespace feature_ext;
    if (citus::is_internal_session())
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("table_exists cannot run on a shard"),
                errdetail("A Citus worker does not have all of the coordinator's tables."),
                errhint("Write it as a subquery: (SELECT table_exists('name'))."));
    List *parts = NIL;
    if (!SplitIdentifierString(TextDatumGetCString(PG_GETARG_DATUM(0)), '.', &parts))
        PG_RETURN_BOOL(false);
    const int count = list_length(parts);
    const auto from_end = [&](int n) {
        return n <= count ? static_cast<const char *>(list_nth(parts, count - n)) : nullptr;
    };
    if (count == 0 || count > 3 || (count == 3 && !same_name(from_end(3), get_database_name(MyDatabaseId))))
        PG_RETURN_BOOL(false);
    PG_RETURN_BOOL(tables_named(from_end(2), from_end(1)) != NIL);
}

// feature_ext.exact_interval(i): the interval with each day as 24 hours, for timestamp_add and timestamp_sub.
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
