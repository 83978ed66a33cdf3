// Follows a column of an analysed query to where its values come from: through joins, subqueries, WITH
// queries and set operations.
//
// These functions only say which expression a column stands for. Whether a filter or a key may be moved along
// that path, past a LIMIT, a window or an outer join, is for the caller to prove.
#pragma once

#include "pg/function_ref.h"
#include "pg/memory.h"
#include "pg/query_level.h"

struct RelOptInfo;

namespace feature_ext {

// Within one query level

// The expression without the casts around it that only relabel its type or collation. Null for null.
Node *without_relabeling(const void *expression);

// A copy in which each column of a join, or from version 18 of GROUP BY, is replaced by the expression that
// it stands for. Whole rows, outer references and the insides of subqueries stay as they are.
Node *without_aliases(const Query *query, const void *expression);

// The user column of a table, subquery or function in FROM that the expression is, looking through relabeling
// and aliases. Null if it is anything else. `levels_up` is how far `query` lies above the expression.
const Var *as_input_column(const Query *query, const void *expression, Index levels_up = 0);

// Whether the query reads a row of this range table entry as one value, directly or through a join.
bool reads_whole_row(Query *query, int rt_index);

// The range table indexes of the leaves of a join tree or a tree of set operations.
Bitmapset *rt_indexes_in(const void *tree);

// From one query level to the next

// The query that a range table entry of `level` reads, as a subquery or as a WITH query. The result's query
// is null for other entries, for a recursive query's reference to itself, and if `level` does not reach out
// to the WITH clause. The result points into the chain of `level`, which must outlive it.
QueryLevel subquery_of(const QueryLevel &level, const RangeTblEntry *entry);

// Whether a range table entry of `level` reads a recursive WITH query, from inside or outside it.
bool reads_recursive_query(const QueryLevel &level, const RangeTblEntry *entry);

struct ColumnSource {
    Node *expression;
    QueryLevel level; // to which the expression belongs
};

// One step back from a column of `level` or of a query around it: the expression behind a join's column, or
// the output of a subquery or WITH query. A column of a set operation has one source for each branch, from
// left to right. The result is empty where the trail ends, as at a table, a function, VALUES or a whole row.
Vector<ColumnSource> sources_of(const QueryLevel &level, const Var *column);

// Rewrites an expression over a subquery's output columns as one over the subquery's own inputs.
//
// `convert(column, output)` is given each column and a copy of the expression that `target_list` has for it.
// It returns what to put in the column's place, or null to give up, as it must for a column of another
// relation. The result is then null. It is also null if the expression has a whole row, a system column, an
// outer reference, an aggregate, a window function or a subquery.
Node *in_terms_of_subquery(const void *expression, const List *target_list,
                           FunctionRef<Node *(const Var *, Node *)> convert);

// During planning: the expression that a planned subquery gives for a column. Null unless `column` is a Var
// for one of that subquery's output columns.
Node *planned_output(const RelOptInfo *subquery, const void *column);

} // namespace feature_ext
