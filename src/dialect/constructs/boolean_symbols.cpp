// !a is NOT a, and a && b is a AND b, except where PostgreSQL's && (overlaps) could be meant.
#include "dialect/deferred.h"
#include "dialect/lookup.h"
#include "dialect/tokens.h"

extern "C" {
#include <parser/parse_oper.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

void replace_not(Tokens &tokens, int at) {
    if (!tokens.ends_operand(at - 1) && !tokens[at - 1].is(".") && tokens.starts_operand(at + 1) &&
        !has_operator("!"))
        tokens.replace(at, "NOT");
}

// Whether a comparison lies on one side, before the next keyword or comma.
bool has_comparison(const Tokens &tokens, int at, int step) {
    for (at += step; at >= 0 && at < tokens.count(); at += step) {
        const Token token = tokens[at];
        if (token.is_any({"=", "==", "<>", "!=", "<", "<=", ">", ">="}))
            return true;
        const int partner = tokens.partner(at);
        if (partner != Tokens::none && (partner - at) * step > 0)
            at = partner;
        else if (partner != Tokens::none || token.is_any({",", ";", "&&", "between", "set"}) ||
                 (tokens.is_reserved(at) && !token.is_any({"null", "true", "false", "cast"})))
            return false;
    }
    return false;
}

// PostgreSQL's grammar refuses a < b && c < d. In the SET clause of UPDATE, = may be no comparison.
void replace_and(Tokens &tokens, int at) {
    if (tokens.clause(at) != Clause::other && has_comparison(tokens, at, -1) && has_comparison(tokens, at, 1))
        tokens.replace(at, "AND");
}

Node *resolve_and(Statement &statement, ParseState *state, Node *node) {
    const auto *written = castNode(A_Expr, node);
    Node *last_set_function = state->p_last_srf;
    Node *left = analyse_expression(state, written->lexpr);
    Node *right = analyse_expression(state, written->rexpr);
    if (getBaseType(exprType(left)) != BOOLOID || getBaseType(exprType(right)) != BOOLOID ||
        OidIsValid(OpernameGetOprid(written->name, BOOLOID, BOOLOID)))
        return as_node(make_op(state, written->name, left, right, last_set_function, written->location));
    statement.uses_dialect = true;
    List *operands = list_of(analysed(statement, left), analysed(statement, right));
    return analyse_expression(state, as_node(makeBoolExpr(AND_EXPR, operands, written->location)));
}

// In a = b && c, PostgreSQL has bound && first. AND would not be, so that stays an error.
void keep_operator(Node *&operand) {
    if (Node *content = deferred_content(operand); is_operator(content, "&&"))
        operand = content;
}

void defer_and(Statement &statement, Node *node) {
    if (is_operator(node, "&&"))
        return defer(statement, resolve_and, node);
    keep_operator(castNode(A_Expr, node)->lexpr);
    keep_operator(castNode(A_Expr, node)->rexpr);
}

template <typename Test>
void keep_operator_in_test(Statement & /*statement*/, Node *node) {
    Node *operand = as_node(reinterpret_cast<Test *>(node)->arg);
    keep_operator(operand);
    reinterpret_cast<Test *>(node)->arg = as_expression(operand);
}

const Registered<TokenRule> negation(
    {.construct = "operator !", .trigger = "!", .when = TokenRule::When::always, .apply = replace_not});
const Registered<TokenRule>
    between_comparisons({.construct = "operator &&", .trigger = "&&", .apply = replace_and});
const Registered<TreeRule> between_booleans({.node = T_A_Expr, .apply = defer_and});
const Registered<TreeRule> null_test({.node = T_NullTest, .apply = keep_operator_in_test<NullTest>});
const Registered<TreeRule> boolean_test({.node = T_BooleanTest, .apply = keep_operator_in_test<BooleanTest>});

} // namespace
} // namespace feature_ext::dialect
