// The entry points through which the server's hooks reach FeatureWindow. README.md describes the node.
#pragma once

#include "pg/hook_calls.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace feature_ext::window {

// Defines the settings, and registers the node.
void initialize();

// A planner hook. Before planning, it gives rows their positions wherever the order of ties is promised.
PlannedStmt *plan_with_ordered_ties(const PlannerCall &call, NextPlanner next);

// Adds FeatureWindow's paths for the windows of one query level, or notes why there are none.
void offer_paths(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output);

// Call this for each relation, once it has its paths. It adjusts a subquery whose windows have been planned.
void finish_subquery(PlannerInfo *root, RelOptInfo *relation, RangeTblEntry *entry);

} // namespace feature_ext::window
