// What planning does differently for a query with EMIT (timeline/emit_clause.h).
#pragma once

#include "nodes/window/timeline/emit_clause.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace feature_ext::window {

double estimate_emitted_rows(PlannerInfo *root, const EmitClause &clause, double input_rows);

// Returns the query's call of tick_time, or a NULL of that type if it has none.
Expr *tick_time_of(PlannerInfo *root, const EmitClause &clause);

// For CHANGED SINCE: the frames of the timeline's windows that are not in `used`, as windows with no keys.
List *unused_frames(PlannerInfo *root, const EmitClause &clause, const List *used);

// Removes the outer query's test that the EMIT marker is not NULL, if FeatureWindow returns no row that fails
// it.
void drop_emit_test(RelOptInfo *subquery);

} // namespace feature_ext::window
