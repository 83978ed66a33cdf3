// Where journeys enter the planner. pruning.cpp implements this.
#pragma once

#include "pg/hook_calls.h"

namespace feature_ext::journeys {

// Defines feature_ext.enable_journey_pruning.
void initialize();

// Lets the query's data views and reports skip the columns and events that it does not read.
PlannedStmt *plan_with_pruning(const PlannerCall &call, NextPlanner next);

} // namespace feature_ext::journeys
