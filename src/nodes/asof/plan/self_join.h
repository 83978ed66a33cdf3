// A merge of a table with itself on the same key can read and partition the table once. The left side's scan
// then computes the right side's columns too.
#pragma once

#include "nodes/asof/node_spec.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace feature_ext::join {

// Whether the query may evaluate its plan again for a changed row, with scans that give only that row.
bool may_recheck_rows(const PlannerInfo *root);

// Whether the order's last key is a descending ctid that nothing else reads. It then only picks the row that
// a sequential scan reads last.
bool ends_in_scan_order(const NodeSpec &spec, const List *columns, int outputs);

// If one scan of `left` can serve both sides, adds the right's columns to `left_target`, makes `spec` say so,
// and returns true. `right` has planned the right side, whose first `outputs` columns are read. The scan must
// not apply the conditions that are put in `left_only`.
bool make_self_join(const PlannerInfo *root, const RelOptInfo *left, const PlannerInfo *right, int outputs,
                    PathTarget *left_target, NodeSpec &spec, List *&left_only);

} // namespace feature_ext::join
