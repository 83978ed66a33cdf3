// What the planner tells the executor, and how that is stored in a CustomScan.
//
// The node's scan tuple holds the child's columns, then the input position if this node numbers rows, then
// one column for each call.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <nodes/extensible.h>
}

namespace feature_ext::window {

struct NodeSpec {
    // In these three, a SortGroupClause's reference is a column of the scan tuple; see column_of().
    List *entity_key; // SortGroupClauses that every window partitions by
    List *windows;    // WindowClauses, without the entity key
    List *calls;      // WindowFuncs

    // Nodes for different entities are stacked. The lowest numbers the rows, and the others break ties by
    // that.
    bool numbers_rows;
    int position_column; // or -1
    int shares;          // into which a parallel plan divides the entities
    bool draws;          // see draws.h

    void store_in(CustomScan *scan) const;
    static NodeSpec of(const CustomScan *scan);

    const WindowClause *window_of(const WindowFunc *call) const;
};

inline int column_of(const SortGroupClause *clause) {
    return static_cast<int>(clause->tleSortGroupRef) - 1;
}

} // namespace feature_ext::window
