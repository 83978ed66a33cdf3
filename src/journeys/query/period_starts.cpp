// Lists the dates with which a table fills its gaps.
#include "journeys/local_time.h"

extern "C" {
#include <funcapi.h>
#include <utils/builtins.h>
#include <utils/timestamp.h>
}

SQL_FUNCTION(feature_ext_period_starts) {
    using namespace feature_ext;
    using namespace feature_ext::journeys;
    constexpr int most_periods = 1'000'000;
    const LocalClock &clock = *make<LocalClock>(Json::of(PG_GETARG_DATUM(0)));
    const std::optional<Period> period = period_of(TextDatumGetCString(PG_GETARG_DATUM(1)));
    if (!period || TIMESTAMP_NOT_FINITE(PG_GETARG_TIMESTAMP(2)) ||
        TIMESTAMP_NOT_FINITE(PG_GETARG_TIMESTAMP(3)))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("period_starts needs a date dimension and finite times"));
    const kernels::Periods periods = clock.periods(*period);
    const int64 first = periods.number_of(PG_GETARG_TIMESTAMP(2));
    const int64 last = periods.number_of(PG_GETARG_TIMESTAMP(3));
    if (last - first >= most_periods)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("fill_gaps cannot list more than %d dates", most_periods),
                errhint("Give a shorter date_range."));

    InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
    const auto *result = reinterpret_cast<const ReturnSetInfo *>(fcinfo->resultinfo);
    for (int64 number = first; number <= last; ++number) {
        CHECK_FOR_INTERRUPTS();
        Datum start = CStringGetTextDatum(time_text(periods.start_of(number)));
        bool is_null = false;
        tuplestore_putvalues(result->setResult, result->setDesc, &start, &is_null);
    }
    return 0;
}
