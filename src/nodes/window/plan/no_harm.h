// Decides when a query must keep PostgreSQL's own plan for its windows, whatever the costs say.
//
// FeatureWindow reads all of its input, and evaluates its calls for whole batches, before it returns a row.
// So it may replace only a plan that would do that work too. Costs cannot decide this, because the planner's
// estimates leave out most ways of stopping early.
#pragma once

#include "nodes/window/plan/window_sets.h"

namespace feature_ext::window {

// Returns why the query must keep PostgreSQL's own paths, those of `windows`, or null. `is_grouped` says that
// the input comes grouped by entity, and so would not be spilled.
const char *reason_to_keep_plan(PlannerInfo *root, const RelOptInfo *input, const RelOptInfo *windows,
                                bool is_grouped = false);

// Whether an expression might raise an error for some row. The parts in `computed` are known not to.
bool may_fail(const void *expression, const List *computed = NIL);

} // namespace feature_ext::window
