// What others need to know of a FROM item with SNAPSHOT, and to tell it.
#pragma once

#include "dialect/raw_tree.h"

namespace feature_ext::dialect {

// For an item that the TreeRules have passed. nullptr if it is anything else.
RangeVar *table_under_snapshot(const Node *item);

struct SnapshotBounds {
    const char *after;
    const char *last;
};

// Templates set this, and so give SINCE LAST RUN its meaning. The bounds become constants at `location`.
extern SnapshotBounds (*bounds_since_last_run)(Oid table, int location);

} // namespace feature_ext::dialect
