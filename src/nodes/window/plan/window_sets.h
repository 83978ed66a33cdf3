// Divides a query's windows among FeatureWindow nodes. Windows that share a partition key share a node, and
// the keys that they all have are its entity. Most queries need one node; others stack several.
#pragma once

#include "pg/memory.h"
#include "pg/nodes.h"
#include "query/position.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace feature_ext::window {

// The windows of one FeatureWindow node. Unlike in NodeSpec, the clauses still refer to the query's target
// list.
struct WindowSet {
    List *entity_key = NIL;                       // SortGroupClauses
    List *windows = NIL;                          // WindowClauses
    List *calls = NIL;                            // WindowFuncs
    List *filter = NIL;                           // only the top node has one
    std::span<const RowPosition::Key> position{}; // columns of the input that break ties
    bool numbers_rows = false;
    bool reads_numbers = false;
    bool reads_index = false;
    bool is_grouped = false; // as in NodeSpec
};

// Whether one of the clauses groups rows as `clause` does, however it orders them.
bool has_same_key(const List *clauses, const SortGroupClause *clause);

// Returns one set for each node, from the bottom of the stack up.
Vector<WindowSet> divide_windows(PlannerInfo *root);

// Whether the query has a frame that WindowAgg cannot evaluate. Raises an error if that frame is misused.
bool requires_feature_window(PlannerInfo *root);

// Returns why FeatureWindow cannot evaluate these windows, or null if it can.
const char *why_unsupported(PlannerInfo *root, std::span<const WindowSet> sets);

// The expression that stands for a row's position in the input.
WindowFunc *input_position();

} // namespace feature_ext::window
