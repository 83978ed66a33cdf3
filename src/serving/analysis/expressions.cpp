#include "serving/analysis/expressions.h"

#include "query/lineage.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <parser/parse_oper.h>
#include <utils/date.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::serving {

List *window_calls(const Query *query) {
    List *calls = NIL;
    any_node(query->targetList, [&](Node *node) {
        if (IsA(node, WindowFunc))
            calls = lappend(calls, node);
        return false;
    });
    return calls;
}

Node *in_terms_of_input(const Query *query, int rt_index, const void *expression) {
    if (expression == nullptr || contain_volatile_functions(as_node(expression)))
        return nullptr;
    Node *plain = without_aliases(query, expression);
    if (const RangeTblEntry *entry = entry_of(query, rt_index); entry->rtekind == RTE_SUBQUERY)
        return in_terms_of_subquery(
            plain, entry->subquery->targetList, [rt_index](const Var *column, Node *value) {
                return column->varno == rt_index ? in_place_of(column, value) : nullptr;
            });
    const bool reads_more = any_node(plain, [rt_index](Node *node) {
        if (!IsA(node, Var))
            return IsA(node, WindowFunc) || IsA(node, Aggref) || IsA(node, SubLink);
        const Var *column = castNode(Var, node);
        return column->varlevelsup != 0 || column->varno != rt_index || column->varattno == 0;
    });
    return reads_more ? nullptr : plain;
}

Node *folded(const void *expression) {
    return eval_const_expressions(nullptr, as_node(expression));
}

bool is_true_constant(const Node *expression) {
    const auto *constant = reinterpret_cast<const Const *>(expression);
    return expression != nullptr && IsA(expression, Const) &&
           is_true({constant->constvalue, constant->constisnull});
}

Node *in_place_of(const Var *column, Node *value) {
    value = coerced(value, column->vartype);
    if (exprCollation(value) == column->varcollid)
        return value;
    return applyRelabelType(value, column->vartype, exprTypmod(value), column->varcollid,
                            COERCE_IMPLICIT_CAST, -1, false);
}

Node *builtin_operation(const char *name, Node *left, Node *right) {
    List *qualified = list_of(makeString(pstrdup("pg_catalog")), makeString(pstrdup(name)));
    return as_node(
        make_op(make_parsestate(nullptr), qualified, copy_node(left), copy_node(right), nullptr, -1));
}

Node *extreme(MinMaxOp which, List *values) {
    if (list_length(values) == 1)
        return nth<Node>(values, 0);
    auto *choice = makeNode(MinMaxExpr);
    choice->minmaxtype = exprType(nth<Node>(values, 0));
    choice->op = which;
    choice->args = values;
    choice->location = -1;
    return as_node(choice);
}

Node *earliest_time(Oid type) {
    if (type == DATEOID)
        return as_node(
            makeConst(type, -1, InvalidOid, sizeof(DateADT), DateADTGetDatum(DATEVAL_NOBEGIN), false, true));
    static_assert(DT_NOBEGIN == INT64_MIN);
    return as_node(makeConst(type, -1, InvalidOid, sizeof(int64), Int64GetDatum(INT64_MIN), false, true));
}

bool is_time_type(Oid type) {
    const Oid base = getBaseType(type);
    return base == TIMESTAMPOID || base == TIMESTAMPTZOID || base == DATEOID;
}

} // namespace feature_ext::serving
