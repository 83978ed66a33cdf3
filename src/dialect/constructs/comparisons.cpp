// a <=> b, a RLIKE b and a LIKE ANY (b, c), which each borrow the syntax of one of PostgreSQL's comparisons,
// and comparisons of tuples.
#include "dialect/actions.h"
#include "dialect/form.h"
#include "dialect/statement.h"
#include "dialect/tokens.h"
#include "pg/query_building.h"

namespace feature_ext::dialect {

void mark_null_safe(Tokens &tokens, int at) {
    if (!tokens[at - 1].is("."))
        tokens.replace(at, "=");
}

void mark_rlike(Tokens &tokens, int at) {
    const int first = tokens[at - 1].is("not") ? at - 1 : at;
    if (tokens.ends_operand(first - 1) && tokens.starts_operand(at + 1) &&
        !tokens.starts_table_name(first - 1))
        tokens.replace(first, at, first < at ? "NOT LIKE" : "LIKE");
}

void lower_null_safe_or_rlike(Statement &statement, Node *node) {
    auto *comparison = castNode(A_Expr, node);
    const int location = comparison->location;
    if (comparison->kind == AEXPR_OP && statement.source.is_written_by(null_safe_construct, location)) {
        comparison->kind = AEXPR_NOT_DISTINCT;
    } else if (comparison->kind == AEXPR_LIKE && statement.source.is_written_by(rlike_construct, location)) {
        const bool is_negated = *strVal(linitial(comparison->name)) == '!';
        Node *matches = as_node(makeFuncCall(list_of(makeString(pstrdup("regexp_like"))),
                                             list_of(comparison->lexpr, comparison->rexpr),
                                             COERCE_EXPLICIT_CALL, location));
        *comparison =
            *castNode(A_Expr, builtin_operator("=", matches, boolean_constant(!is_negated), location));
    }
}

// To Spark (a, b) is a struct, and in a struct NULL equals NULL.
void compare_tuples(Statement &statement, Node *node) {
    auto *comparison = castNode(A_Expr, node);
    const bool is_equality = is_operator(node, "=") || is_operator(node, "<>");
    if ((!is_equality && comparison->kind != AEXPR_IN) || !IsA(comparison->lexpr, RowExpr))
        return;
    const List *others = is_equality ? list_of(comparison->rexpr) : castNode(List, comparison->rexpr);
    if (!std::ranges::all_of(each<Node>(others), [](const Node *other) { return IsA(other, RowExpr); }))
        return;
    const int location = comparison->location;
    const FuncCall *call =
        makeFuncCall(list_of(makeString(pstrdup("IN"))), NIL, COERCE_EXPLICIT_CALL, location);
    List *matches = list_of(boolean_constant(false));
    for (Node *other : each<Node>(others)) {
        Node *tuple = list_length(matches) > 1 ? repeat_argument(statement, call, comparison->lexpr)
                                               : comparison->lexpr;
        matches =
            lappend(matches, makeSimpleA_Expr(AEXPR_NOT_DISTINCT, pstrdup("="), tuple, other, location));
    }
    Expr *any = makeBoolExpr(OR_EXPR, matches, location);
    const bool is_negated = strcmp(strVal(linitial(comparison->name)), "<>") == 0;
    overwrite_node(comparison,
                   castNode(BoolExpr, is_negated ? makeBoolExpr(NOT_EXPR, list_of(any), location) : any));
}

// Spark's (a, b) < (c, d) is never NULL, since there a NULL field is the least value.
void order_tuples(Statement &statement, Node *node) {
    auto *comparison = castNode(A_Expr, node);
    const bool is_greater = is_operator(node, ">") || is_operator(node, ">=");
    if ((!is_greater && !is_operator(node, "<") && !is_operator(node, "<=")) ||
        !IsA(comparison->lexpr, RowExpr) || !IsA(comparison->rexpr, RowExpr))
        return;
    const auto lesser =
        each<Node>(castNode(RowExpr, is_greater ? comparison->rexpr : comparison->lexpr)->args);
    const auto greater =
        each<Node>(castNode(RowExpr, is_greater ? comparison->lexpr : comparison->rexpr)->args);
    if (lesser.empty() || lesser.size() != greater.size())
        return;
    const int location = comparison->location;
    const FuncCall *call = makeFuncCall(comparison->name, NIL, COERCE_EXPLICIT_CALL, location);
    const auto copy = [&](Node *field) { return repeat_argument(statement, call, field); };
    const auto both = [&](const void *a, const void *b) {
        return makeBoolExpr(AND_EXPR, list_of(as_node(a), as_node(b)), location);
    };
    Node *rest = boolean_constant(is_operator(node, "<=") || is_operator(node, ">="));
    for (size_t at = lesser.size(); at-- > 0;) {
        auto *is_less = makeNode(CoalesceExpr);
        is_less->args = list_of(
            as_node(makeSimpleA_Expr(AEXPR_OP, pstrdup("<"), copy(lesser[at]), copy(greater[at]), location)),
            as_node(both(null_test(copy(lesser[at]), IS_NULL), null_test(copy(greater[at]), IS_NOT_NULL))));
        is_less->location = location;
        const A_Expr *is_same =
            makeSimpleA_Expr(AEXPR_NOT_DISTINCT, pstrdup("="), lesser[at], greater[at], location);
        rest =
            as_node(makeBoolExpr(OR_EXPR, list_of(as_node(is_less), as_node(both(is_same, rest))), location));
    }
    overwrite_node(comparison, castNode(BoolExpr, rest));
}

void order_tuple_between(Statement &statement, Node *node) {
    auto *between = castNode(A_Expr, node);
    const bool is_negated = between->kind == AEXPR_NOT_BETWEEN;
    if ((between->kind != AEXPR_BETWEEN && !is_negated) || !IsA(between->lexpr, RowExpr))
        return;
    const int location = between->location;
    const FuncCall *call = makeFuncCall(between->name, NIL, COERCE_EXPLICIT_CALL, location);
    const auto compare = [&](const char *name, int bound) {
        Node *comparison = as_node(
            makeSimpleA_Expr(AEXPR_OP, pstrdup(name), repeat_argument(statement, call, between->lexpr),
                             nth<Node>(castNode(List, between->rexpr), bound), location));
        order_tuples(statement, comparison);
        return comparison;
    };
    overwrite_node(
        between,
        castNode(BoolExpr,
                 is_negated ? makeBoolExpr(OR_EXPR, list_of(compare("<", 0), compare(">", 1)), location)
                            : makeBoolExpr(AND_EXPR, list_of(compare(">=", 0), compare("<=", 1)), location)));
}

// (a, b) IN (SELECT (x, y) ...)
void flatten_selected_tuple(Statement & /*statement*/, Node *node) {
    const auto *link = castNode(SubLink, node);
    auto *select = reinterpret_cast<SelectStmt *>(link->subselect);
    if (link->testexpr == nullptr || !IsA(link->testexpr, RowExpr) ||
        list_length(castNode(RowExpr, link->testexpr)->args) < 2 || list_length(select->targetList) != 1 ||
        select->sortClause != NIL || !IsA(nth<ResTarget>(select->targetList, 0)->val, RowExpr))
        return;
    const List *fields =
        castNode(RowExpr, nth<ResTarget>(std::exchange(select->targetList, NIL), 0)->val)->args;
    for (Node *field : each<Node>(fields))
        select->targetList = lappend(select->targetList, make_target(field, nullptr));
}

void list_like_patterns(Tokens &tokens, int at) {
    const int close = tokens.partner(at + 2);
    if (!tokens[at + 1].is_any({"any", "some", "all"}) || !tokens[at + 2].is("(") ||
        tokens.opens_query(at + 2))
        return;
    for (int part = at + 3; part < close; part = tokens.after(part)) {
        if (tokens[part].is(",")) {
            tokens.replace(at + 2, "(ARRAY[");
            return tokens.replace(close, "])");
        }
    }
}

} // namespace feature_ext::dialect
