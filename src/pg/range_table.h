// Editing an analysed query's range table. From version 16 the privileges to check are in a list beside it.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext {

// A copy of one of `from`'s entries becomes the last of `to`, and takes over the privileges to check. The
// caller must overwrite the original.
RangeTblEntry *move_table(Query *from, const RangeTblEntry *table, Query *to);

// Makes a range table entry read another table, which the caller has locked. That table must have columns of
// the same names and types.
void replace_table(Query *query, int rt_index, Oid table);

// A Var for each column of a query's entry number `index` that has not been dropped.
List *all_columns(RangeTblEntry *entry, int index);

// The expressions that the columns of a join, of VALUES (in its first row) or of a grouping step stand for.
// NIL for other entries.
const List *column_expressions(const RangeTblEntry *entry);

// Makes this role's privileges and row security count for the tables of one level of a query, as a view's
// owner's do.
void check_tables_as(const Query *query, Oid role);

// Makes the query need the right to read this column of one of its tables.
void require_column_privilege(Query *query, Var *column);

// An expression of one side of an outer join, as it is written above that join, which may make it NULL.
Node *nulled_by_join(Node *expression, int join);

// Sets the equality operator of a clause from its sort operator.
void set_equality_from_ordering(SortGroupClause *clause);

} // namespace feature_ext
