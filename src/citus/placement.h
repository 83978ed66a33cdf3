// Which of a query's rows lie on the same shard. The statement is rewritten, but not yet planned.
#pragma once

#include "pg/query_level.h"

namespace feature_ext::citus {

enum class Follow {
    all_rows,
    stored_order, // not into a subquery that groups or sorts
};

// A distributed table over whose shards those rows of the level's FROM clause may be scattered that pass its
// WHERE clause and agree in some expressions. InvalidOid if there is none.
Oid scattering_table(const QueryLevel &level, const List *expressions, Follow follow = Follow::all_rows);

// At any depth of a query or expression.
bool reads_citus_table(Node *node);

} // namespace feature_ext::citus
