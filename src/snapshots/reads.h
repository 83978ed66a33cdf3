// snapshot_as_of, snapshot_since, snapshot_between and removed_between. Before planning, each call in FROM is
// replaced with a subquery, so that indexes, parallel scans and column privileges work as they do for the
// table.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <nodes/params.h>
#include <nodes/parsenodes.h>
}

namespace feature_ext::snapshots {

// Replaces the calls in one level of a query, and returns whether there were any. If so, the plan is right
// only for the current user.
bool expand_reads(Query *query, int outer_levels, ParamListInfo parameters);

} // namespace feature_ext::snapshots
