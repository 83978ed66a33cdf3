// Offers LastJoin to the planner.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace feature_ext::join {

// Defines the settings, and registers the node.
void initialize();

// Call this for each relation, once it has its paths. It acts on the right side of a LAST JOIN or ASOF JOIN.
void note_right_side(PlannerInfo *root, RelOptInfo *relation, const RangeTblEntry *entry);

// Call this for each pair of relations that the planner joins. It adds LastJoin paths where they apply.
void offer_paths(PlannerInfo *root, RelOptInfo *join, RelOptInfo *left, RelOptInfo *right, JoinType type,
                 List *clauses);

} // namespace feature_ext::join
