// Where the planner differs between versions.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace feature_ext {

// The planner turns an outer filter such as `row_number <= 3` into a run condition of the window, and may
// drop the filter itself. This gives them back as ordinary conditions on the window's `calls`.
List *run_conditions(const WindowClause *window, const List *calls);

// These clear the run conditions in a copy of a window, and in a copy of a call.
void clear_run_conditions(WindowClause *window);
void clear_run_conditions(WindowFunc *call);

// Plans a subquery of `parent` whose rows are all wanted.
PlannerInfo *plan_subquery(PlannerInfo *parent, Query *subquery);

// A scan, in no known order, of a subquery whose rows come from `rows`.
Path *make_subquery_scan_path(PlannerInfo *root, RelOptInfo *subquery, Path *rows);

// Gives a path its input's count of disabled nodes. From version 18, settings such as enable_seqscan count
// apart from the cost.
void inherit_disabled_nodes(Path *path, const Path *input);

} // namespace feature_ext
