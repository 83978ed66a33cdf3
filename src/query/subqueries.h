// Wraps a FROM item of an analysed query in a subquery, and adds columns to subqueries.
#pragma once

#include "pg/memory.h"
#include "pg/query_reading.h"

namespace feature_ext {

// Turns a FROM item into (SELECT * FROM item), under the same name, and returns that subquery. References to
// the item stay valid.
Query *wrap_in_subquery(Query *query, int rt_index);

// Adds an output column to a subquery in FROM, and returns a Var for it. In a query that will be stored, the
// subquery must not be part of a join, whose column list would not match.
Var *add_column(const Query *query, int rt_index, Expr *value, const char *name);

// Turns a FROM item into (SELECT *, row_number() OVER () FROM item), and returns a Var for the number.
Var *number_rows(Query *query, int rt_index, const char *name);

// The entries of a set operation's branches, from left to right. NIL unless it is all UNION ALL.
List *union_all_branches(const Query *query);

// Declares a further column of a set operation. The caller adds it to each branch.
void add_set_operation_column(const Query *query, Oid type, Oid collation);

} // namespace feature_ext
