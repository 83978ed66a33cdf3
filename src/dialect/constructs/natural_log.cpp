// log(x) is the natural logarithm.
#include "dialect/deferred.h"
#include "dialect/rules.h"

namespace feature_ext::dialect {
namespace {

void replace_log(Statement &statement, Node *node) {
    if (!is_plain_call(node, "log") || list_length(castNode(FuncCall, node)->args) != 1)
        return;
    auto *call = make<FuncCall>(*castNode(FuncCall, node));
    call->funcname = qualified_name("pg_catalog", "ln");
    replace_expression(statement, node, as_node(call), "log");
}

const Registered<TreeRule>
    rule({.node = T_FuncCall, .only_with = &Switches::log_is_natural, .apply = replace_log});

} // namespace
} // namespace feature_ext::dialect
