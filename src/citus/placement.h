// Which of a query's rows lie on the same shard.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext::citus {

// One query of a statement, which is rewritten but not yet planned.
struct Level {
    Query *query;
    const Level *outer = nullptr;
};

enum class Follow {
    all_rows,
    stored_order, // not into a subquery that groups or sorts
};

// A distributed table over whose shards those rows of the level's FROM clause may be scattered that pass its
// WHERE clause and agree in some expressions. InvalidOid if there is none.
Oid scattering_table(const Level &level, const List *expressions, Follow follow = Follow::all_rows);

// At any depth of a query or expression.
bool reads_citus_table(Node *node);

} // namespace feature_ext::citus
