// Lets LastJoin read its sides through event indexes. Each function gives no path if no index suits.
#pragma once

#include "index/plan/paths.h"
#include "nodes/asof/node_spec.h"

namespace feature_ext::join {

// A scan of the left side, which gives its rows in any order.
Path *indexed_left(PlannerInfo *root, RelOptInfo *left, PathTarget *target, const NodeSpec &spec);

// A scan of the right side. `right` has planned that side, and the join's query reads its first `outputs`
// columns. Where the index keeps ties in ctid order, the ctid is taken out of `spec`, since reading it costs
// a visit to each block.
Path *indexed_right(PlannerInfo *root, PlannerInfo *right, int outputs, NodeSpec &spec);

// For a `spec` from make_self_join(). The scan does not apply the conditions in `left_only`.
index::ScanPath indexed_self_join(PlannerInfo *root, RelOptInfo *left, PathTarget *target, List *left_only,
                                  const NodeSpec &spec);

} // namespace feature_ext::join
