// Looks into planned subqueries that only join, filter and project, such as the branches of a UNION ALL.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace feature_ext::index {

// Returns the relation of such a query's FROM clause. Returns null for any other query, or if `query` is
// null.
RelOptInfo *from_relation_of(const PlannerInfo *query);

// Replaces each of the subquery's columns by the expression that computes it, and any other column by NULL. A
// whole-row Var stays.
List *in_subquery(const RelOptInfo *subquery, const List *expressions);

// Copies the target, with NULL for each ctid that the `read` expressions do not use. A ctid would make an
// index scan look at every block of the table.
PathTarget *without_unread_ctids(PathTarget *target, const List *read);

} // namespace feature_ext::index
