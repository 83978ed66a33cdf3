// Offers FeatureWindow to the planner.
#pragma once

#include "nodes/window/plan/window_sets.h"
#include "query/position.h"

extern "C" {
#include <nodes/extensible.h>
}

namespace feature_ext::window {

struct FeatureWindowPath {
    CustomPath custom;
    WindowSet *set; // shared by the serial and the parallel path
};

// Returns null if the path is of another kind.
FeatureWindowPath *as_feature_window(Path *path);

// Adds paths to the relation of the query's windows. Returns null, or why it added none.
const char *add_feature_window_paths(PlannerInfo *root, RelOptInfo *input, RelOptInfo *windows,
                                     const RowPosition &position);

// Adds only the paths that read grouped rows from an event index, and returns whether there are any.
bool add_grouped_paths(PlannerInfo *root, RelOptInfo *input, RelOptInfo *windows);

// The path's PlanCustomPath, in create_plan.cpp.
Plan *plan_feature_window(PlannerInfo *root, RelOptInfo *relation, CustomPath *path, List *target_list,
                          List *clauses, List *children);

// Lets FeatureWindow in a subquery apply the outer query's filter, before it computes the other columns. It
// is in outer_filter.cpp.
void share_outer_filter(PlannerInfo *root, const RelOptInfo *subquery);

} // namespace feature_ext::window
