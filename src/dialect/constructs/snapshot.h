// The interface of snapshot.cpp to the other constructs, and to templates.
#pragma once

#include "dialect/raw_tree.h"

namespace feature_ext::dialect {

// The table that a FROM item reads with SNAPSHOT, or nullptr for any other item. lower_snapshot must have
// run.
RangeVar *table_under_snapshot(const Node *item);

struct SnapshotBounds {
    const char *after;
    const char *last;
};

// Templates set this, and so give SINCE LAST RUN its meaning. The bounds become constants at `location`.
extern SnapshotBounds (*bounds_since_last_run)(Oid table, int location);

} // namespace feature_ext::dialect
