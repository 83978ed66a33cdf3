// What a write needs to know of a tracked table or partition. Looking that up takes longer than writing a
// row, so each session keeps it until PostgreSQL reports a change to the table or to its history.
#pragma once

#include "snapshots/history.h"

namespace feature_ext::snapshots {

struct TrackedLeaf {
    Tracked tracked;
    AttrNumber stamp;
    HistoryMap history_map;
};

void install_leaf_cache();

// Returns a copy of the entry in the current memory context, or nullptr unless the relation holds rows of a
// tracked table. The relation must be locked.
TrackedLeaf *find_tracked_leaf(Oid relation);

} // namespace feature_ext::snapshots
