// 7 / 2 is 3.5, and 7 / 0 is NULL. OPERATOR(pg_catalog./) keeps PostgreSQL's meaning.
#include "dialect/deferred.h"
#include "dialect/lookup.h"
#include "dialect/rules.h"

extern "C" {
#include <parser/parse_coerce.h>
#include <parser/parse_oper.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

bool is_number(Oid type) {
    return is_integer_type(type) || is_float_type(type) || type == NUMERICOID;
}

// PostgreSQL takes a string or parameter beside an integer for another.
bool divides_integers(const Node *left, const Node *right) {
    const Oid dividend = getBaseType(exprType(left));
    const Oid divisor = getBaseType(exprType(right));
    return (is_integer_type(dividend) && (is_integer_type(divisor) || divisor == UNKNOWNOID)) ||
           (dividend == UNKNOWNOID && is_integer_type(divisor));
}

Node *as_double(ParseState *state, Node *number) {
    return coerce_to_target_type(state, number, exprType(number), FLOAT8OID, -1, COERCION_EXPLICIT,
                                 COERCE_EXPLICIT_CAST, -1);
}

bool is_nonzero_integer(const Node *raw) {
    const auto *constant = reinterpret_cast<const A_Const *>(raw);
    return IsA(raw, A_Const) && !constant->isnull && IsA(&constant->val, Integer) &&
           constant->val.ival.ival != 0;
}

Node *resolve(Statement &statement, ParseState *state, Node *node) {
    const auto *division = castNode(A_Expr, node);
    Node *last_set_function = state->p_last_srf;
    Node *left = analyse_expression(state, division->lexpr);
    Node *right = analyse_expression(state, division->rexpr);
    if (statement.switches->fractional_division && is_operator(node, "/") && divides_integers(left, right)) {
        left = as_double(state, left);
        right = as_double(state, right);
    }
    auto *result =
        castNode(OpExpr, make_op(state, division->name, left, right, last_set_function, division->location));

    Node *divisor = nth<Node>(result->args, 1);
    if (statement.switches->null_on_zero_divisor && is_number(exprType(divisor)) &&
        !is_nonzero_integer(division->rexpr) && !expression_returns_set(divisor)) {
        A_Expr *unless_zero = makeA_Expr(AEXPR_NULLIF, qualified_name("pg_catalog", "="),
                                         analysed(statement, divisor), string_constant("0", -1), -1);
        lsecond(result->args) = analyse_expression(state, as_node(unless_zero));
    }
    return as_node(result);
}

void defer_division(Statement &statement, Node *node) {
    const Switches &switches = *statement.switches;
    if ((is_operator(node, "/") && (switches.fractional_division || switches.null_on_zero_divisor)) ||
        (is_operator(node, "%") && switches.null_on_zero_divisor))
        defer(statement, resolve, node);
}

const Registered<TreeRule> rule({.node = T_A_Expr, .apply = defer_division});

} // namespace
} // namespace feature_ext::dialect
