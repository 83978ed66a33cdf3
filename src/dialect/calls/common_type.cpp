#include "dialect/calls/common_type.h"

#include "dialect/actions.h"
#include "dialect/calls/casts.h"
#include "dialect/calls/decimals.h"
#include "dialect/deferred.h"

extern "C" {
#include <parser/parse_coerce.h>
#include <parser/parse_target.h>
}

namespace feature_ext::dialect {
namespace {

// Spark takes text over numbers and times. BigQuery's 1.5 is a double, unless another branch is a NUMERIC.
Oid foreign_common_type(const Switches &switches, std::span<const Argument> branches) {
    const auto has = [&](std::string_view kinds) {
        const Parameter parameter(kinds);
        return std::ranges::any_of(branches, [&](const Argument &one) { return parameter.fits(one); });
    };
    if (switches.spark_values)
        return has("string") && has("number|instant") ? TEXTOID : InvalidOid;
    const bool has_decimal = std::ranges::any_of(
        branches, [](const Argument &one) { return one.type == NUMERICOID && !one.is_fraction; });
    return switches.bigquery_values && has("fraction") && !has_decimal && !has("string") ? FLOAT8OID
                                                                                         : InvalidOid;
}

// Whether the branches together are a NUMERIC in BigQuery.
bool have_numeric_type(std::span<const Argument> branches) {
    const Parameter fitting("integer|fraction|small_decimal");
    return std::ranges::any_of(branches, is_bigquery_numeric, &Argument::value) &&
           std::ranges::all_of(branches, [&](const Argument &one) { return fitting.fits(one); });
}

// Analyses raw expressions in place.
void analyse_branches(Statement &statement, ParseState *state, const Vector<Node **> &slots, int location) {
    const Node *last_set_function = state->p_last_srf;
    Vector<Argument> branches;
    for (Node **slot : slots)
        branches.push_back(analyse_argument(statement, state, *slot));
    // PostgreSQL would not notice a set-returning function in a branch that is already analysed.
    if (state->p_last_srf != last_set_function && location >= 0)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("set-returning functions are not allowed in CASE or COALESCE"),
                statement.position(location));
    const List *values = with_common_type(statement, state, branches);
    for (int at = 0; at < list_length(values); at++)
        *slots[at] = analysed(statement, nth<Node>(values, at));
}

template <typename Expression>
Node *resolve_arguments(Statement &statement, ParseState *state, Node *node) {
    auto *expression = make<Expression>(*reinterpret_cast<Expression *>(node));
    expression->args = list_copy(expression->args);
    Vector<Node **> slots;
    for (int at = 0; at < list_length(expression->args); at++)
        slots.push_back(reinterpret_cast<Node **>(&lfirst(list_nth_cell(expression->args, at))));
    analyse_branches(statement, state, slots, IsA(node, CoalesceExpr) ? expression->location : -1);
    return analyse_expression(state, as_node(expression));
}

// CASE x WHEN a compares as x = a does. It computes x once, so all the branches must ask for the same casts.
void convert_case_operands(Statement &statement, ParseState *state, CaseExpr *choice) {
    const Argument operand = analyse_argument(statement, state, as_node(choice->arg));
    Vector<std::array<Argument, 2>> pairs;
    for (const CaseWhen *branch : each<CaseWhen>(choice->args))
        pairs.push_back({operand, analyse_argument(statement, state, as_node(branch->expr))});
    const TranslationRow *row = find_row(statement, "=", pairs.front());
    const bool converts = row != nullptr && row->is_as_written() &&
                          std::ranges::all_of(pairs, [&](const auto &pair) { return row->fits(pair); });
    for (int at = 0; at < list_length(choice->args); at++) {
        const List *values = converts ? row_values(statement, state, *row, pairs[at])
                                      : list_of(operand.value, pairs[at][1].value);
        choice->arg = as_expression(analysed(statement, nth<Node>(values, 0)));
        nth<CaseWhen>(choice->args, at)->expr = as_expression(analysed(statement, nth<Node>(values, 1)));
    }
}

Node *resolve_case(Statement &statement, ParseState *state, Node *node) {
    auto *choice = make<CaseExpr>(*castNode(CaseExpr, node));
    Vector<Node **> slots;
    for (const CaseWhen *given : each<CaseWhen>(std::exchange(choice->args, NIL))) {
        auto *branch = make<CaseWhen>(*given);
        choice->args = lappend(choice->args, branch);
        slots.push_back(reinterpret_cast<Node **>(&branch->result));
    }
    if (choice->arg != nullptr)
        convert_case_operands(statement, state, choice);
    if (choice->defresult == nullptr)
        choice->defresult = as_expression(null_constant());
    slots.push_back(reinterpret_cast<Node **>(&choice->defresult));
    analyse_branches(statement, state, slots, choice->location);
    return analyse_expression(state, as_node(choice));
}

template <typename Expression, Resolver resolver>
void defer_branches(Statement &statement, Node *node) {
    static_assert(sizeof(Expression) >= sizeof(ColumnRef));
    if (!statement.switches->spark_values && !statement.switches->bigquery_values)
        return;
    const char *name = FigureColname(node);
    Node *moved = as_node(make<Expression>(*reinterpret_cast<Expression *>(node)));
    replace_expression(statement, node, deferred(statement, resolver, moved), name);
}

// BigQuery's GREATEST and LEAST are NULL if any argument is.
Node *resolve_strict_extreme(Statement &statement, ParseState *state, Node *node) {
    const auto *extreme = castNode(MinMaxExpr, node);
    const char *name = extreme->op == IS_GREATEST ? "greatest" : "least";
    Vector<Argument> branches;
    for (Node *raw : each<Node>(extreme->args))
        branches.push_back(analyse_argument(statement, state, raw));
    const List *values = with_common_type(statement, state, branches);
    Node *result = nth<Node>(values, 0);
    for (Node *next : each<Node>(values).subspan(1))
        result = analyse_form(statement, state, psprintf("feature_ext.%s_or_null($0)", name), name,
                              extreme->location, list_of(result, next));
    return have_numeric_type(branches) ? as_bigquery_numeric(state, result) : result;
}

// Spark's nullif has the type of its first argument, and BigQuery's the common type.
Node *resolve_nullif(Statement &statement, ParseState *state, Node *node) {
    auto *expression = make<A_Expr>(*castNode(A_Expr, node));
    const std::array operands{analyse_argument(statement, state, expression->lexpr),
                              analyse_argument(statement, state, expression->rexpr)};
    // PostgreSQL gives the result the precision of the first argument, which is right for a NUMERIC.
    const bool keeps_first = statement.switches->spark_values ||
                             (is_bigquery_numeric(operands[0].value) && have_numeric_type(operands));
    const List *values = keeps_first ? list_of(operands[0].value, operands[1].value)
                                     : with_common_type(statement, state, operands);
    expression->lexpr = analysed(statement, nth<Node>(values, 0));
    expression->rexpr = analysed(statement, nth<Node>(values, 1));
    Node *result = analyse_expression(state, as_node(expression));
    // With a BIGNUMERIC as its second argument, the result is one too.
    if (!keeps_first && is_bigquery_numeric(result))
        return as_node(
            makeRelabelType(as_expression(result), NUMERICOID, -1, InvalidOid, COERCE_EXPLICIT_CAST));
    if (!statement.switches->spark_values || !Parameter("number").fits(operands[0]))
        return result;
    return coerce_to_target_type(state, result, exprType(result), operands[0].type,
                                 exprTypmod(operands[0].value), COERCION_EXPLICIT, COERCE_EXPLICIT_CAST, -1);
}

} // namespace

void defer_nullif(Statement &statement, Node *node) {
    if ((statement.switches->spark_values || statement.switches->bigquery_values) &&
        castNode(A_Expr, node)->kind == AEXPR_NULLIF)
        defer(statement, resolve_nullif, node, "nullif");
}

void defer_case(Statement &statement, Node *node) {
    defer_branches<CaseExpr, resolve_case>(statement, node);
}

void defer_coalesce(Statement &statement, Node *node) {
    defer_branches<CoalesceExpr, resolve_arguments<CoalesceExpr>>(statement, node);
}

void defer_greatest_or_least(Statement &statement, Node *node) {
    defer_branches<MinMaxExpr, resolve_arguments<MinMaxExpr>>(statement, node);
}

void propagate_nulls(Statement &statement, Node *node) {
    defer_branches<MinMaxExpr, resolve_strict_extreme>(statement, node);
}

List *with_common_type(Statement &statement, ParseState *state, std::span<const Argument> branches) {
    const Oid type = foreign_common_type(*statement.switches, branches);
    // PostgreSQL keeps a precision that all branches share, and stored datasets have columns of that type.
    const bool share_precision = std::ranges::all_of(branches, [&](const Argument &one) {
        return exprTypmod(one.value) == exprTypmod(branches.front().value);
    });
    const bool is_numeric =
        statement.switches->bigquery_values && !share_precision && have_numeric_type(branches);
    List *values = NIL;
    for (const Argument &branch : branches)
        values = lappend(values, is_numeric         ? as_bigquery_numeric(state, branch.value)
                                 : OidIsValid(type) ? cast_value(statement, state, branch, type)
                                                    : branch.value);
    return statement.switches->spark_values ? with_common_spark_scale(state, values) : values;
}

} // namespace feature_ext::dialect
