// Citus leaves each shard to compute in its own TimeZone. A statement whose result can depend on that setting
// takes the session's to the shards first.
#pragma once

#include "pg/function_ref.h"
#include "pg/hook_calls.h"
#include "pg/nodes.h"

extern "C" {
#include <nodes/plannodes.h>
}

namespace feature_ext::citus {

// Whether the result of this node, leaving aside its children, can depend on TimeZone.
bool may_use_time_zone(Node *node);

// Flags the plan, so that each execution sends the shards the session's time zone at that time.
void require_time_zone(PlannedStmt *plan);

// These two share the time zone with the shards, if the plan or the command needs that.
void execute_in_time_zone(const PlannedStmt *plan, FunctionRef<void()> execute);
void run_in_time_zone(const UtilityCall &call, NextUtility next);

} // namespace feature_ext::citus
