// Moving an item of an analysed query's FROM clause into a subquery of its own.
#pragma once

#include "pg/memory.h"
#include "pg/parser.h"

namespace feature_ext::join {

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

// The conditions that AND joins, at any depth.
List *conjuncts_of(Node *condition);

// Turns the item into (SELECT * FROM item), under the same name, and gives that subquery. References to the
// item stay valid.
Query *wrap_in_subquery(Query *query, int item);

// Adds an output column to the subquery of an item that is in no join, and gives a reference to it.
Var *add_column(const Query *query, int item, Expr *value, const char *name);

} // namespace feature_ext::join
