// Finds the event indexes that a query could use, by noting what its plan nodes ask for while it is planned.
#pragma once

#include "index/plan/paths.h"
#include "pg/function_ref.h"

namespace feature_ext::index {

// Returns the CREATE INDEX commands, as String nodes, for the queries that `plan_queries` plans. An index
// that exists is left out.
List *find_wanted_indexes(FunctionRef<void()> plan_queries);

// Whether find_wanted_indexes() is running. The nodes then also ask for scans of tables that have no event
// index.
bool is_finding_wanted_indexes();

// Records a node's request while find_wanted_indexes() is running, and does nothing otherwise.
void note_wanted_index(PlannerInfo *root, const RelOptInfo *relation, const ScanRequest &request);

} // namespace feature_ext::index
