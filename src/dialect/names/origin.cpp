#include "dialect/names/origin.h"

#include "dialect/lookup.h"
#include "pg/range_table.h"

extern "C" {
#include <parser/parse_relation.h>
#include <parser/parsetree.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

using EarlierOrigin = std::optional<Origin>;

// WITH queries that each read the last one twice have exponentially many branches.
constexpr size_t most_steps = 10'000;

ParseState *levels_up(ParseState *state, Index levels) {
    for (; levels > 0; levels--)
        state = state->parentParseState;
    return state;
}

EarlierOrigin column_of(const Query *query, AttrNumber number, ParseState *outer) {
    const TargetEntry *column =
        get_tle_by_resno(query->commandType == CMD_SELECT ? query->targetList : query->returningList, number);
    if (column == nullptr)
        return std::nullopt;
    ParseState *inner = make_parsestate(outer);
    inner->p_rtable = query->rtable;
    inner->p_ctenamespace = query->cteList;
    return Origin{as_node(column->expr), inner};
}

EarlierOrigin behind_column(const Var *column, ParseState *state) {
    if (column->varattno <= 0)
        return std::nullopt;
    state = levels_up(state, column->varlevelsup);
    RangeTblEntry *table = rt_fetch(column->varno, state->p_rtable);
    if (table->rtekind == RTE_SUBQUERY)
        return column_of(table->subquery, column->varattno, state);
    if (table->rtekind == RTE_CTE && !table->self_reference)
        return column_of(castNode(Query, GetCTEForRTE(state, table, 0)->ctequery), column->varattno,
                         levels_up(state, table->ctelevelsup));
    const List *expressions = column_expressions(table);
    return expressions == NIL ? std::nullopt
                              : EarlierOrigin({nth<Node>(expressions, column->varattno - 1), state});
}

EarlierOrigin field_of(Node *value, int number, ParseState *state) {
    const Origin whole = origin_of(value, state);
    const List *fields = IsA(whole.expression, RowExpr) ? castNode(RowExpr, whole.expression)->args : NIL;
    return number >= 1 && number <= list_length(fields)
               ? EarlierOrigin({nth<Node>(fields, number - 1), whole.state})
               : std::nullopt;
}

// The values that an expression chooses among, or an array's elements. NIL for any other expression.
List *choices_of(Node *node) {
    switch (nodeTag(node)) {
    case T_ArrayExpr:
        return castNode(ArrayExpr, node)->elements;
    case T_CoalesceExpr:
        return castNode(CoalesceExpr, node)->args;
    case T_MinMaxExpr:
        return castNode(MinMaxExpr, node)->args;
    case T_CaseExpr: {
        List *results = NIL;
        for (const CaseWhen *branch : each<CaseWhen>(castNode(CaseExpr, node)->args))
            results = lappend(results, branch->result);
        return lappend(results, castNode(CaseExpr, node)->defresult);
    }
    default:
        return NIL;
    }
}

EarlierOrigin first_value(const List *values, ParseState *state) {
    for (Node *value : each<Node>(values)) {
        if (!IsA(value, Const))
            return Origin{value, state};
    }
    return std::nullopt;
}

EarlierOrigin passed_record(Oid function, const List *arguments, ParseState *state) {
    if (!IsPolymorphicType(get_func_rettype(function)))
        return std::nullopt;
    for (Node *argument : each<Node>(arguments)) {
        argument = IsA(argument, TargetEntry) ? as_node(castNode(TargetEntry, argument)->expr) : argument;
        if (const Oid type = exprType(argument);
            (type == RECORDOID || type == RECORDARRAYOID) && !IsA(argument, Const))
            return Origin{argument, state};
    }
    return std::nullopt;
}

EarlierOrigin behind_call(Node *node, ParseState *state) {
    const auto *call = castNode(FuncExpr, node);
    if (!calls_extension(node, "struct_field") && !calls_extension(node, "array_field"))
        return passed_record(call->funcid, call->args, state);
    const auto *number = nth<Const>(call->args, 1);
    return IsA(number, Const) && number->consttype == INT4OID
               ? field_of(nth<Node>(call->args, 0), DatumGetInt32(number->constvalue), state)
               : std::nullopt;
}

EarlierOrigin step_back(Node *node, ParseState *state) {
    switch (nodeTag(node)) {
    case T_Var:
        return behind_column(castNode(Var, node), state);
    case T_SubLink:
        return column_of(castNode(Query, castNode(SubLink, node)->subselect), 1, state);
    case T_FieldSelect:
        return field_of(as_node(castNode(FieldSelect, node)->arg), castNode(FieldSelect, node)->fieldnum,
                        state);
    case T_SubscriptingRef:
        return type_is_array(castNode(SubscriptingRef, node)->refcontainertype)
                   ? EarlierOrigin({as_node(castNode(SubscriptingRef, node)->refexpr), state})
                   : std::nullopt;
    case T_FuncExpr:
        return behind_call(node, state);
    case T_OpExpr:
        return passed_record(castNode(OpExpr, node)->opfuncid, castNode(OpExpr, node)->args, state);
    case T_Aggref:
        return passed_record(castNode(Aggref, node)->aggfnoid, castNode(Aggref, node)->args, state);
    case T_WindowFunc:
        return passed_record(castNode(WindowFunc, node)->winfnoid, castNode(WindowFunc, node)->args, state);
    default:
        return first_value(choices_of(node), state);
    }
}

// Adds what each branch gives for a column of a set operation. Returns false for any other column.
bool add_union_branches(Vector<EarlierOrigin> &steps, const Var *column, ParseState *state) {
    const auto is_branch = [](const RangeTblEntry *table) {
        return table->rtekind == RTE_SUBQUERY && !table->inFromCl;
    };
    ParseState *owner = levels_up(state, column->varlevelsup);
    if (!is_branch(rt_fetch(column->varno, owner->p_rtable)))
        return false;
    for (const RangeTblEntry *branch : each<RangeTblEntry>(owner->p_rtable)) {
        if (is_branch(branch))
            steps.push_back(column_of(branch->subquery, column->varattno, owner));
    }
    return true;
}

// Adds every expression that the value may come from in one step.
void add_steps_back(Vector<EarlierOrigin> &steps, Node *node, ParseState *state) {
    List *choices = choices_of(node);
    if (const auto *column = reinterpret_cast<const Var *>(node); IsA(node, Var) && column->varattno > 0) {
        if (add_union_branches(steps, column, state))
            return;
        ParseState *owner = levels_up(state, column->varlevelsup);
        for (const List *row : each<List>(rt_fetch(column->varno, owner->p_rtable)->values_lists))
            choices = lappend(choices, list_nth(row, column->varattno - 1));
        state = choices != NIL ? owner : state;
    }
    for (Node *choice : each<Node>(choices))
        steps.emplace_back(Origin{choice, state});
    if (const EarlierOrigin earlier = choices == NIL ? step_back(node, state) : std::nullopt)
        steps.push_back(earlier);
}

} // namespace

Origin origin_of(Node *value, ParseState *state) {
    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    const EarlierOrigin earlier = step_back(value, state);
    return earlier ? origin_of(earlier->expression, earlier->state) : Origin{value, state};
}

Vector<Origin> origins_of(Node *value, ParseState *state) {
    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    Vector<EarlierOrigin> steps{Origin{value, state}};
    Vector<Origin> origins;
    for (size_t at = 0; at < steps.size(); at++) {
        const EarlierOrigin step = steps[at];
        if (!step || at > most_steps)
            return {};
        const size_t known = steps.size();
        add_steps_back(steps, step->expression, step->state);
        if (steps.size() == known)
            origins.push_back(*step);
    }
    return origins;
}

List *branches_behind(Node *value, ParseState *state) {
    Vector<EarlierOrigin> steps{Origin{value, state}};
    List *values = NIL;
    bool has_branches = false;
    for (size_t at = 0; at < steps.size(); at++) {
        const EarlierOrigin step = steps[at];
        if (!step || at > most_steps)
            return NIL;
        const auto *column = reinterpret_cast<const Var *>(step->expression);
        if (!IsA(column, Var) || column->vartype != exprType(value) || column->vartypmod >= 0) {
            values = lappend(values, step->expression);
            continue;
        }
        if (rt_fetch(column->varno, levels_up(step->state, column->varlevelsup)->p_rtable)->rtekind ==
            RTE_VALUES)
            return NIL;
        if (add_union_branches(steps, column, step->state))
            has_branches = true;
        else
            steps.push_back(behind_column(column, step->state));
    }
    return has_branches ? values : NIL;
}

} // namespace feature_ext::dialect
