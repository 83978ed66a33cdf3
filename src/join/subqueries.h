// Moving an item of an analysed query's FROM clause into a subquery of its own.
#pragma once

#include "pg/memory.h"
#include "pg/query_reading.h"

namespace feature_ext::join {

// Turns the item into (SELECT * FROM item), under the same name, and gives that subquery. References to the
// item stay valid.
Query *wrap_in_subquery(Query *query, int item);

// Adds an output column to the subquery of an item that is in no join, and gives a reference to it.
Var *add_column(const Query *query, int item, Expr *value, const char *name);

} // namespace feature_ext::join
