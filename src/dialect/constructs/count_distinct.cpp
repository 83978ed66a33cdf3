// count(DISTINCT x) OVER (...).
#include "dialect/deferred.h"
#include "dialect/lookup.h"
#include "dialect/rules.h"

namespace feature_ext::dialect {
namespace {

void lower(Statement &statement, Node *node) {
    const auto *call = castNode(FuncCall, node);
    const char *name = unqualified_function(node);
    if (!call->agg_distinct || call->over == nullptr || list_length(call->args) != 1 || name == nullptr ||
        strcmp(name, "count") != 0)
        return;
    auto *lowered = make<FuncCall>(*call);
    lowered->funcname = extension_object("count_distinct", "count(DISTINCT) over a window");
    lowered->agg_distinct = false;
    statement.uses_dialect = true;
    replace_expression(statement, node, as_node(lowered), name);
}

const Registered<TreeRule> rule({.node = T_FuncCall, .apply = lower});

} // namespace
} // namespace feature_ext::dialect
