// Runs a statement that is already analysed, which SPI cannot.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <nodes/plannodes.h>
#include <tcop/dest.h>
}

namespace feature_ext {

// Shows the query to the analysis hooks, rewrites it and plans the result. Its locations count `text`.
List *plan_analysed(Query *query, const char *text);

// Runs one of those PlannedStmts with a new snapshot, as a volatile function would.
QueryCompletion run_planned(PlannedStmt *plan, const char *text, DestReceiver *destination);

// Runs one that is no utility statement with the active snapshot, as a stable function would. Counts its
// rows.
uint64 run_executor(PlannedStmt *plan, const char *text, DestReceiver *destination);

} // namespace feature_ext
