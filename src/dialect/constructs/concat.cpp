// concat(a, b) is NULL if any argument is. It joins arrays and bytea as such, and all else as text.
#include "dialect/calls/casts.h"
#include "dialect/deferred.h"
#include "dialect/lookup.h"
#include "dialect/rules.h"

extern "C" {
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

Node *resolve(Statement &statement, ParseState *state, Node *node) {
    const auto *call = castNode(FuncCall, node);
    Vector<Node *> arguments;
    for (Node *argument : each<Node>(call->args))
        arguments.push_back(analyse_expression(state, argument));
    const auto all_are = [&](bool (*test)(Oid)) {
        return std::ranges::any_of(arguments, test, exprType) &&
               std::ranges::all_of(
                   arguments, [&](Oid type) { return type == UNKNOWNOID || test(type); }, exprType);
    };
    const bool of_arrays = all_are([](Oid type) { return type_is_array_domain(type); });
    const bool of_bytes = all_are([](Oid type) { return getBaseType(type) == BYTEAOID; });

    Node *joined = nullptr;
    for (Node *argument : arguments) {
        Node *next = of_arrays || of_bytes ? analysed(statement, argument) : string_cast(statement, argument);
        if (joined == nullptr)
            joined = next;
        else if (of_arrays)
            joined = as_node(makeFuncCall(extension_object("concat_arrays", "concat of arrays"),
                                          list_of(joined, next), COERCE_EXPLICIT_CALL, call->location));
        else
            joined = builtin_operator("||", joined, next, call->location);
    }
    return analyse_expression(state, joined);
}

void defer_concat(Statement &statement, Node *node) {
    const int arguments = list_length(castNode(FuncCall, node)->args);
    if (is_plain_call(node, "concat") && arguments > 0 && !has_users_function("concat", arguments))
        defer(statement, resolve, node, "concat");
}

// Beside text, || writes a value as Spark's cast does. Beside an array it adds an element.
Node *resolve_operator(Statement &statement, ParseState *state, Node *node) {
    auto *join = make<A_Expr>(*castNode(A_Expr, node));
    Node *left = analyse_expression(state, join->lexpr);
    Node *right = analyse_expression(state, join->rexpr);
    const auto operand = [&](Node *value, const Node *other) {
        const Oid type = getBaseType(exprType(value));
        const bool differs = is_float_type(type) || type == TIMESTAMPTZOID;
        return differs && !type_is_array_domain(exprType(other)) ? string_cast(statement, value)
                                                                 : analysed(statement, value);
    };
    join->lexpr = operand(left, right);
    join->rexpr = operand(right, left);
    return analyse_expression(state, as_node(join));
}

void defer_operator(Statement &statement, Node *node) {
    if (statement.switches == &switches_of(Dialect::adobe) && is_operator(node, "||"))
        defer(statement, resolve_operator, node);
}

const Registered<TreeRule> operator_rule({.node = T_A_Expr, .apply = defer_operator});
const Registered<TreeRule>
    rule({.node = T_FuncCall, .only_with = &Switches::strict_concat, .apply = defer_concat});

} // namespace
} // namespace feature_ext::dialect
