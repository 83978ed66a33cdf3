// Finding things in an analysed query.
#pragma once

#include "pg/parser.h"
#include "pg/views.h"

extern "C" {
#include <parser/parsetree.h>
}

namespace feature_ext {

// The range table index of the leftmost item of FROM, or of the first branch of a set operation. 0 if there
// is none.
int first_rt_index(const Query *query);

inline RangeTblEntry *entry_of(const Query *query, int rt_index) {
    return rt_fetch(rt_index, query->rtable);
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

// Calls `visit(var, depth)` on each Var in a part of a query, with the number of subqueries that lie between.
template <typename Visit>
void for_each_var(Node *node, const Visit &visit, Index depth = 0) {
    if (node == nullptr)
        return;
    check_stack_depth();
    if (IsA(node, Var))
        visit(castNode(Var, node), depth);
    for_each_child(node,
                   [&](Node *child) { for_each_var(child, visit, depth + (IsA(child, Query) ? 1 : 0)); });
}

// The table or view that an entry reads, directly or through a function such as snapshot_as_of, or
// InvalidOid.
Oid relation_of(const RangeTblEntry *entry);

// The tables and views that a query reads, at any depth.
List *relations_read(const Query *query);

// The numbers of the columns that the query reads from one range table entry. The whole row is 0, and system
// columns are negative.
List *columns_read(Query *query, int rt_index);

// The conditions that AND joins, at any depth.
List *conjuncts(const void *condition);

} // namespace feature_ext
