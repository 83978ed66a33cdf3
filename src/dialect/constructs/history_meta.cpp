// history_meta('table') in a select list, with no alias, spreads into its columns.
#include "dialect/rules.h"
#include "dialect/statement.h"

namespace feature_ext::dialect {
namespace {

void spread(Statement &statement, Node *node) {
    for (ResTarget *target : each<ResTarget>(castNode(SelectStmt, node)->targetList)) {
        if (target->name != nullptr || !is_plain_call(target->val, "history_meta"))
            continue;
        auto *columns = makeNode(A_Indirection);
        columns->arg = target->val;
        columns->indirection = list_of(makeNode(A_Star));
        target->val = as_node(columns);
        statement.uses_dialect = true;
    }
}

const Registered<TreeRule> rule({.node = T_SelectStmt, .apply = spread});

} // namespace
} // namespace feature_ext::dialect
