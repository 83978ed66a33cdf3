// Walks the expressions of one SELECT that may hold window function calls.
#pragma once

#include "dialect/deferred.h"

namespace feature_ext::dialect {

// Calls `visit` on an expression and its parts, parents first, as long as it returns true. It looks into what
// is deferred, but not into subqueries.
template <typename Visit>
void descend_expression(Node *node, const Visit &visit) {
    if (node == nullptr || IsA(node, SelectStmt))
        return;
    check_stack_depth();
    if (Node *content = deferred_content(node))
        descend_expression(content, visit);
    else if (visit(node))
        for_each_raw_child(node, [&](Node *child) { descend_expression(child, visit); });
}

template <typename Visit>
void for_each_own_part(SelectStmt *select, const Visit &visit) {
    for (List *clause :
         {select->windowClause, select->targetList, select->distinctClause, select->sortClause}) {
        descend_expression(as_node(clause), [&](Node *part) {
            visit(part);
            return true;
        });
    }
}

} // namespace feature_ext::dialect
