// The planner hook that prepares queries for Citus.
#pragma once

#include "pg/hook_calls.h"

namespace feature_ext::citus {

// Adapts or refuses a query on Citus tables. Any other passes unchanged.
PlannedStmt *plan_for_shards(const PlannerCall &call, NextPlanner next);

} // namespace feature_ext::citus
