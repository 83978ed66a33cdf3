// Gives operators the meanings in the Translations, once their operands' types are known. An operator with a
// schema, as in OPERATOR(pg_catalog./), keeps PostgreSQL's.
#include "dialect/actions.h"
#include "dialect/calls/casts.h"
#include "dialect/calls/decimals.h"
#include "dialect/deferred.h"
#include "dialect/lookup.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <parser/parse_coerce.h>
}

namespace feature_ext::dialect {
namespace {

using Operands = std::array<Argument, 2>;

const char *name_of(const A_Expr *expression) {
    return strVal(linitial(expression->name));
}

bool is_nonzero_integer(const Node *value) {
    const auto *constant = reinterpret_cast<const Const *>(value);
    return IsA(value, Const) && constant->consttype == INT4OID && !constant->constisnull &&
           DatumGetInt32(constant->constvalue) != 0;
}

// 7 / 0 is NULL.
void avoid_zero_divisor(Statement &statement, ParseState *state, OpExpr *division) {
    Node *divisor = nth<Node>(division->args, 1);
    if (TypeCategory(exprType(divisor)) != TYPCATEGORY_NUMERIC || expression_returns_set(divisor))
        return;
    A_Expr *unless_zero = makeA_Expr(AEXPR_NULLIF, qualified_name("pg_catalog", "="),
                                     analysed(statement, divisor), string_constant("0", -1), -1);
    lsecond(division->args) = analyse_expression(state, as_node(unless_zero));
}

Node *apply(Statement &statement, ParseState *state, const A_Expr *expression, const TranslationRow *row,
            const Operands &operands) {
    const std::string_view name = name_of(expression);
    if (row != nullptr && row->translation->form == nullptr)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("operator %s is not supported for these types in dialect \"%s\"", name.data(),
                       statement.switches->name),
                statement.position(expression->location));
    const List *values = row != nullptr ? row_values(statement, state, *row, operands)
                                        : list_of(operands[0].value, operands[1].value);
    Node *result = nullptr;
    if (row == nullptr || row->is_as_written()) {
        auto *own = make<A_Expr>(*expression);
        own->lexpr = analysed(statement, nth<Node>(values, 0));
        own->rexpr = analysed(statement, nth<Node>(values, 1));
        Node *operation = analyse_expression(state, as_node(own));
        result = with_spark_scale(statement, state, operation);
        if (statement.switches->null_on_zero_divisor && (name == "/" || name == "%") &&
            !is_nonzero_integer(operands[1].value))
            avoid_zero_divisor(statement, state, castNode(OpExpr, operation));
    } else {
        result =
            analyse_form(statement, state, row->translation->form, name.data(), expression->location, values);
    }
    if (row == nullptr || row->translation->then == nullptr)
        return result;
    return analyse_form(statement, state, row->translation->then, name.data(), expression->location,
                        list_of(result));
}

Operands analyse_operands(Statement &statement, ParseState *state, const A_Expr *expression) {
    return {analyse_argument(statement, state, expression->lexpr),
            analyse_argument(statement, state, expression->rexpr)};
}

// Whether 60 * 60 or the like needs only 32 bits. It then stays an integer, which more functions take.
bool stays_narrow(std::string_view name, const Operands &operands) {
    std::array<int64, 2> numbers{};
    for (size_t at = 0; at < operands.size(); at++) {
        const Node *value = operands[at].value;
        if (operands[at].type != INT4OID || any_node(value, [](Node *part) {
                return !IsA(part, Const) && !IsA(part, OpExpr) && !IsA(part, List);
            }))
            return false;
        const Node *folded = eval_const_expressions(nullptr, const_cast<Node *>(value));
        if (!IsA(folded, Const))
            return false;
        numbers[at] = DatumGetInt32(reinterpret_cast<const Const *>(folded)->constvalue);
    }
    const int64 result = name == "*"   ? numbers[0] * numbers[1]
                         : name == "+" ? numbers[0] + numbers[1]
                                       : numbers[0] - numbers[1];
    return result == static_cast<int32>(result);
}

// In WITH RECURSIVE a column cannot grow wider than it began.
template <bool is_in_recursion>
Node *resolve_operator(Statement &statement, ParseState *state, Node *node) {
    const auto *expression = castNode(A_Expr, node);
    const std::string_view name = name_of(expression);
    const Operands operands = analyse_operands(statement, state, expression);
    const TranslationRow *row = find_row(statement, name, operands);
    const bool only_widens = row != nullptr && row->is_as_written() && is_integer_type(operands[0].type) &&
                             row->parameter(0).cast_to() == INT8OID;
    // IS DISTINCT FROM has the name =, and takes only its casts.
    const bool tests_distinct = expression->kind == AEXPR_DISTINCT || expression->kind == AEXPR_NOT_DISTINCT;
    if ((only_widens && (is_in_recursion || stays_narrow(name, operands))) ||
        (tests_distinct && row != nullptr && !row->is_as_written()))
        row = nullptr;
    return apply(statement, state, expression, row, operands);
}

// Each bound may ask for another cast of the value, so then it becomes two comparisons, as in PostgreSQL.
Node *resolve_between(Statement &statement, ParseState *state, Node *node) {
    auto *between = make<A_Expr>(*castNode(A_Expr, node));
    const Argument value = analyse_argument(statement, state, between->lexpr);
    const bool is_negated = between->kind == AEXPR_NOT_BETWEEN;
    List *comparisons = NIL;
    for (Node *raw : each<Node>(castNode(List, between->rexpr))) {
        const char *name = comparisons == NIL ? (is_negated ? "<" : ">=") : (is_negated ? ">" : "<=");
        const Operands operands{Argument(copy_node(value.value)), analyse_argument(statement, state, raw)};
        const A_Expr *comparison =
            makeSimpleA_Expr(AEXPR_OP, pstrdup(name), nullptr, nullptr, between->location);
        comparisons = lappend(
            comparisons, apply(statement, state, comparison, find_row(statement, name, operands), operands));
    }
    return analyse_expression(state,
                              as_node(makeBoolExpr(is_negated ? OR_EXPR : AND_EXPR,
                                                   as_raw(statement, comparisons), between->location)));
}

// In BigQuery x IN (a, b) is x = a OR x = b, also where = is not PostgreSQL's. nullptr if it is.
Node *as_equalities(Statement &statement, ParseState *state, const A_Expr *in,
                    const Vector<Operands> &pairs) {
    if (!statement.switches->bigquery_values || contain_volatile_functions(pairs.front()[0].value) ||
        std::ranges::none_of(pairs, [&](const Operands &pair) {
            const TranslationRow *row = find_row(statement, "=", pair);
            return row != nullptr && !row->is_as_written();
        }))
        return nullptr;
    const A_Expr *equality = makeSimpleA_Expr(AEXPR_OP, pstrdup("="), nullptr, nullptr, in->location);
    List *tests = NIL;
    for (Operands pair : pairs) {
        statement.count_expansion(in->location);
        pair[0].value = copy_node(pair[0].value);
        tests = lappend(tests, apply(statement, state, equality, find_row(statement, "=", pair), pair));
    }
    Node *any = list_length(tests) == 1 ? analysed(statement, nth<Node>(tests, 0))
                                        : as_node(makeBoolExpr(OR_EXPR, as_raw(statement, tests), -1));
    return analyse_expression(state,
                              *name_of(in) == '=' ? any : as_node(makeBoolExpr(NOT_EXPR, list_of(any), -1)));
}

// The rows named IN take the value and one item of the list.
Node *resolve_in(Statement &statement, ParseState *state, Node *node) {
    auto *in = make<A_Expr>(*castNode(A_Expr, node));
    const Argument value = analyse_argument(statement, state, in->lexpr);
    Vector<Operands> pairs;
    for (Node *raw : each<Node>(castNode(List, in->rexpr)))
        pairs.push_back({value, analyse_argument(statement, state, raw)});
    if (Node *equalities = as_equalities(statement, state, in, pairs))
        return equalities;
    Node *sought = value.value;
    List *items = NIL;
    for (const Operands &operands : pairs) {
        const TranslationRow *row = find_row(statement, "IN", operands);
        const List *values = row != nullptr ? row_values(statement, state, *row, operands)
                                            : list_of(value.value, operands[1].value);
        if (linitial(values) != value.value)
            sought = nth<Node>(values, 0);
        items = lappend(items, lsecond(values));
    }
    in->lexpr = analysed(statement, sought);
    in->rexpr = as_node(as_raw(statement, items));
    return analyse_expression(state, as_node(in));
}

// PostgreSQL treats a row or a NULL specially in IS DISTINCT FROM, but only if it sees one in the raw tree.
bool is_row_or_null(const Node *raw) {
    return IsA(raw, RowExpr) || (IsA(raw, A_Const) && reinterpret_cast<const A_Const *>(raw)->isnull);
}

bool is_in_recursion(const Statement &statement) {
    for (const WithScope *scope = statement.scope; scope != nullptr && scope->with != nullptr;
         scope = scope->outer) {
        if (scope->with->recursive && scope->finished < list_length(scope->with->ctes))
            return true;
    }
    return false;
}

} // namespace

void defer_translated_operator(Statement &statement, Node *node) {
    const auto *expression = castNode(A_Expr, node);
    if (expression->lexpr == nullptr || list_length(expression->name) != 1 || IsA(expression->lexpr, RowExpr))
        return;
    switch (expression->kind) {
    case AEXPR_DISTINCT:
    case AEXPR_NOT_DISTINCT:
        if (is_row_or_null(expression->lexpr) || is_row_or_null(expression->rexpr))
            return;
        [[fallthrough]];
    case AEXPR_OP:
    case AEXPR_LIKE:
        if (has_translation(statement, name_of(expression)))
            defer(statement, is_in_recursion(statement) ? resolve_operator<true> : resolve_operator<false>,
                  node);
        return;
    case AEXPR_BETWEEN:
    case AEXPR_NOT_BETWEEN:
        if (has_translation(statement, "<="))
            defer(statement, resolve_between, node);
        return;
    case AEXPR_IN:
        if (has_translation(statement, "IN"))
            defer(statement, resolve_in, node);
        return;
    default:
        return;
    }
}

} // namespace feature_ext::dialect
