// a DIV b, a MOD b and a XOR b. Each borrows the precedence of one of PostgreSQL's operators.
#include "dialect/deferred.h"
#include "dialect/lookup.h"
#include "dialect/markers.h"
#include "dialect/tokens.h"

extern "C" {
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

bool is_in_join_condition(const Tokens &tokens, int at) {
    while (at > 0 && !tokens[at].is("on") && !tokens.starts_from_item(at))
        at = (tokens.partner(at - 1) == Tokens::none ? at - 1 : std::min(at - 1, tokens.partner(at - 1)));
    return tokens[at].is("on");
}

// The words are also names of functions, columns and aliases.
bool is_infix(const Tokens &tokens, int at) {
    return tokens.ends_operand(at - 1) && tokens.starts_operand(at + 1) &&
           !tokens.starts_table_name(at - 1) &&
           !tokens[at - 1].is_any({"add", "set", "alter", "drop", "rows", "range", "groups", "zone"}) &&
           tokens.clause(at + 1) == tokens.clause(at) &&
           (tokens.clause(at) != Clause::from || is_in_join_condition(tokens, at));
}

void mark_modulo(Tokens &tokens, int at) {
    if (is_infix(tokens, at))
        tokens.replace(at, "%");
}

// Not /, which some dialects give another meaning.
void mark_division(Tokens &tokens, int at) {
    if (is_infix(tokens, at))
        tokens.replace(at, "*");
}

Node *divide(Statement &statement, ParseState *state, Node *node) {
    const auto *division = castNode(A_Expr, node);
    List *operands = NIL;
    bool has_fraction = false;
    for (Node *raw : {division->lexpr, division->rexpr}) {
        Node *operand = analyse_expression(state, raw);
        const Oid type = getBaseType(exprType(operand));
        has_fraction = has_fraction || (!is_integer_type(type) && type != UNKNOWNOID);
        operands = lappend(operands, analysed(statement, operand));
    }
    return analyse_expression(state, has_fraction
                                         ? as_node(makeFuncCall(qualified_name("pg_catalog", "div"), operands,
                                                                COERCE_EXPLICIT_CALL, division->location))
                                         : builtin_operator("/", nth<Node>(operands, 0),
                                                            nth<Node>(operands, 1), division->location));
}

void defer_division(Statement &statement, Node *node) {
    const Edit *edit = statement.source.edit_at(castNode(A_Expr, node)->location);
    if (edit != nullptr && std::string_view(edit->construct) == "DIV")
        defer(statement, divide, node);
}

// Without AND true, the parser would merge the ORs of (a OR b) XOR c.
void mark_xor(Tokens &tokens, int at) {
    if (is_infix(tokens, at))
        tokens.replace(at, psprintf("AND true OR %s() OR true AND", quoted_marker("XOR")));
}

void replace_xor(Statement & /*statement*/, Node *node) {
    auto *expression = castNode(BoolExpr, node);
    const auto operands = each<Node>(expression->args);
    if (expression->boolop != OR_EXPR || std::ranges::none_of(operands, [](Node *operand) {
            return as_marker_call(operand, "XOR") != nullptr;
        }))
        return;
    List *alternatives = NIL;
    for (size_t at = 0; at < operands.size(); at++) {
        const FuncCall *marker = as_marker_call(operands[at], "XOR");
        if (marker != nullptr && at > 0 && at + 1 < operands.size())
            llast(alternatives) =
                builtin_operator("<>", as_node(llast(alternatives)), operands[++at], marker->location);
        else
            alternatives = lappend(alternatives, operands[at]);
    }
    // OR needs two operands.
    expression->args =
        list_length(alternatives) > 1 ? alternatives : lappend(alternatives, boolean_constant(false));
}

const Registered<TokenRule> modulo({.construct = "MOD", .trigger = "mod", .apply = mark_modulo});
const Registered<TokenRule> division({.construct = "DIV", .trigger = "div", .apply = mark_division});
const Registered<TreeRule> division_meaning({.node = T_A_Expr, .apply = defer_division});
const Registered<TokenRule> exclusive_or({.construct = "XOR", .trigger = "xor", .apply = mark_xor});
const Registered<TreeRule> exclusive_or_meaning({.node = T_BoolExpr, .apply = replace_xor});

} // namespace
} // namespace feature_ext::dialect
