// snapshot_between() and its kin. Before planning, each call in FROM is replaced with a subquery, so that
// indexes, parallel scans and column privileges work as they do for the table.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <nodes/params.h>
#include <nodes/parsenodes.h>
}

namespace feature_ext::snapshots {

// For one level of a query. Returns whether there were any. If so, the plan is right only for the current
// user.
bool expand_reads(Query *query, int outer_levels, ParamListInfo parameters);

} // namespace feature_ext::snapshots
