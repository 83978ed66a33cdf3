// Checks that a query uses only constructs that are known to give the same rows again from the same
// snapshots. Random numbers are allowed too.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext::datasets {

struct Safety {
    // Describes the first construct that is not known to be safe. Null if there is none.
    const char *obstacle = nullptr;
    // A hash of all that decides the result besides the rows: the analysed query with its views, the versions
    // of its functions, types, collations and time zones, the files of its sources, the user, the settings
    // and the dataset's table. A literal such as 'today' changes it too.
    int64 fingerprint = 0;
};

// `query` comes from prepare_query(), and `dataset` is the dataset's table.
Safety check_safety(Query *query, Oid dataset);

} // namespace feature_ext::datasets
