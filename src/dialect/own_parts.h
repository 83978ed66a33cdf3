// Walks the expressions of one SELECT that may hold window function calls.
#pragma once

#include "dialect/deferred.h"

namespace feature_ext::dialect {

// Calls `visit` on an expression and its parts, parents first, as long as it returns true. It looks into what
// is deferred, but not into subqueries. The second argument of `visit` is the node to replace in order to
// replace the part: the deferred expression that holds it, whose resolver relies on its type, or else the
// part.
template <typename Visit>
void descend_with_holders(Node *node, const Visit &visit, Node *holder = nullptr) {
    if (node == nullptr || IsA(node, SelectStmt))
        return;
    check_stack_depth();
    if (Node *content = deferred_content(node))
        descend_with_holders(content, visit, node);
    else if (visit(node, holder != nullptr ? holder : node))
        for_each_raw_child(node, [&](Node *child) { descend_with_holders(child, visit); });
}

// Like descend_with_holders, for a visitor that replaces nothing.
template <typename Visit>
void descend_expression(Node *node, const Visit &visit) {
    descend_with_holders(node, [&](Node *part, Node * /*holder*/) { return visit(part); });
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
