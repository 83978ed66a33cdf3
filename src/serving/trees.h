// Reading and building analysed queries.
#pragma once

#include "join/subqueries.h"
#include "pg/views.h"

#include <functional>
#include <optional>

extern "C" {
#include <nodes/makefuncs.h>
#include <parser/parsetree.h>
}

namespace feature_ext::serving {

// The index of the leftmost item of FROM, or of the first branch of a set operation. 0 if there is none.
int first_item(const Query *query);

inline RangeTblEntry *entry_of(const Query *query, int item) {
    return rt_fetch(item, query->rtable);
}

// What a query gives as its column of this number.
inline Node *output_of(const Query *query, int column) {
    return as_node(get_tle_by_resno(query->targetList, static_cast<AttrNumber>(column))->expr);
}

// Calls `visit(query)` on each query in a tree, outermost first.
template <typename Visit>
void for_each_query(Node *node, const Visit &visit) {
    check_stack_depth();
    if (IsA(node, Query))
        visit(castNode(Query, node));
    for_each_child(node, [&](Node *child) { for_each_query(child, visit); });
}

// The table or view that an entry reads, be it through a function such as snapshot_as_of. Or InvalidOid.
Oid relation_of(const RangeTblEntry *entry);

// Those of a query, at any depth.
List *relations_read(const Query *query);

// The numbers of the item's columns that the query reads. They may be 0 or negative.
List *columns_read(Query *query, int item);

// The window calls of the query itself.
List *window_calls(const Query *query);

// An expression of `query`, with each column of the subquery `item` replaced by what that computes. Null if
// it reads anything else, or is no function of the one row.
Node *in_terms_of_item(const Query *query, int item, const void *expression);

List *conjuncts(const void *condition);
Node *folded(const void *expression);
bool is_true_constant(const Node *expression);
Node *coerced(Node *value, Oid type);
// The value with the column's type and collation, which a UNION may have changed.
Node *in_place_of(const Var *column, Node *value);
Node *bigint_constant(int64 value);
Node *builtin_operation(const char *name, Node *left, Node *right);
// GREATEST or LEAST, which pass over NULLs.
Node *extreme(MinMaxOp which, List *values);
// For a bigint too.
Node *earliest_time(Oid type);

// Timestamps and dates.
bool is_time_type(Oid type);

// Makes an entry that of a subquery. It keeps its name.
void hold_subquery(RangeTblEntry *entry, Query *subquery);

// SELECT, with no columns, and from the entry if there is one.
Query *empty_select(RangeTblEntry *from = nullptr);
// A column with no name is hidden.
void add_output(Query *query, Node *value, const char *name);
void add_condition(Query *query, Node *condition);
SortGroupClause *sort_key(Query *query, Node *value, SortByDir direction);

// These take over the queries, which must not be used elsewhere.
Query *select_all_from(Query *subquery);
Query *union_all(Query *first, Query *second);

} // namespace feature_ext::serving
