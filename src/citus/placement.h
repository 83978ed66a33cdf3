// Proves that certain rows of a query all lie on one shard. It works on a statement that is rewritten, but
// not yet planned.
#pragma once

#include "pg/query_level.h"

namespace feature_ext::citus {

// Which subqueries the search enters.
enum class Follow {
    all_rows,
    stored_order, // stops at a subquery that groups or sorts
};

// Considers a group of rows of the level's FROM clause that pass its WHERE clause and agree in `expressions`.
// Returns a distributed table over whose shards such a group may be scattered, or InvalidOid if there is
// none.
Oid scattering_table(const QueryLevel &level, const List *expressions, Follow follow = Follow::all_rows);

// Whether a query or expression reads a table that Citus manages, at any depth.
bool reads_citus_table(Node *node);

} // namespace feature_ext::citus
