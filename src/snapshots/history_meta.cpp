// history_meta(table): a row for each snapshot.
#include "snapshots/timeline.h"

extern "C" {
#include <funcapi.h>
#include <utils/builtins.h>
#include <utils/rls.h>
#include <utils/timestamp.h>
}

SQL_FUNCTION(feature_ext_history_meta) {
    using namespace feature_ext::snapshots;
    const Tracked tracked = open_for_reading(PG_GETARG_OID(0));
    const Timeline timeline(tracked, Timeline::Sealing::first);
    // The counts would tell of rows that the policies hide.
    const bool hides_counts = check_enable_rls(tracked.table, InvalidOid, true) == RLS_ENABLED;

    InitMaterializedSRF(fcinfo, 0);
    const auto *result = reinterpret_cast<ReturnSetInfo *>(fcinfo->resultinfo);
    timeline.each_after(no_snapshot, [&](const Sealed &sealed) {
        std::array values{DirectFunctionCall1(int84, Int64GetDatum(sealed.generation)),
                          TimestampTzGetDatum(sealed.time),
                          Int64GetDatum(sealed.id()),
                          Int64GetDatum(sealed.parent),
                          BoolGetDatum(true),
                          BoolGetDatum(sealed.id() == timeline.newest().id()),
                          Int64GetDatum(sealed.rows),
                          Int64GetDatum(sealed.bytes)};
        std::array nulls{false, false, false,        sealed.parent == no_snapshot,
                         false, false, hides_counts, hides_counts};
        tuplestore_putvalues(result->setResult, result->setDesc, values.data(), nulls.data());
    });
    return 0;
}
