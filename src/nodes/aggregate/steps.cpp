#include "nodes/aggregate/steps.h"

#include "engine/aggregate/accumulator.h"
#include "pg/expressions.h"

extern "C" {
#include <optimizer/clauses.h>
#include <optimizer/cost.h>
#include <optimizer/optimizer.h>
#include <optimizer/planner.h>
#include <optimizer/tlist.h>
#include <utils/fmgroids.h>
}

namespace feature_ext::aggregate {
namespace {

Node *without_distinct(const void *expression) {
    return replace_nodes(expression, [](Node *node) -> Node * {
        if (!IsA(node, Aggref))
            return nullptr;
        Aggref *call = copy_node(castNode(Aggref, node));
        call->aggdistinct = NIL;
        return as_node(call);
    });
}

bool can_accumulate(const Aggref *call) {
    // Volatile calls are ruled out, because equal arguments are computed only once, and a FILTER twice.
    if (call->aggorder != NIL || contain_volatile_functions(as_node(call)) || contain_subplans(as_node(call)))
        return false;
    if (call->aggdistinct != NIL)
        return call->aggfnoid == F_COUNT_ANY && grouping_is_hashable(call->aggdistinct);
    return engine::has_fold_accumulator(call) || engine::has_transition_accumulator(call);
}

SortGroupClause *for_column(const SortGroupClause *clause, int column) {
    SortGroupClause *copy = copy_node(clause);
    copy->tleSortGroupRef = column;
    return copy;
}

// Returns the expression's column in the target, and adds it if it is missing.
int column_for(PathTarget *target, Expr *expression) {
    const auto all = each<Expr>(target->exprs);
    const auto column =
        std::ranges::find_if(all, [expression](const Expr *other) { return equal(other, expression); }) -
        all.begin();
    if (column == std::ssize(all))
        add_column_to_pathtarget(target, expression, 0);
    return static_cast<int>(column);
}

// Adds the columns that depend on the keys to `kept`, and lists the calls. False if something else is needed.
bool find_parts(const void *expression, PathTarget *kept, List *&calls) {
    bool suits = true;
    replace_nodes(expression, [&](Node *node) -> Node * {
        if (list_member(kept->exprs, node))
            return node;
        if (IsA(node, Var) || IsA(node, PlaceHolderVar))
            add_column_to_pathtarget(kept, as_expression(node), 0);
        else if (IsA(node, Aggref))
            calls = list_append_unique(calls, node);
        else if (IsA(node, GroupingFunc))
            suits = false;
        else
            return nullptr;
        return node;
    });
    return suits;
}

// Adds an aggregate call to the steps. Returns false if it needs another distinct key than the calls before
// it.
bool add_call(AggregationSteps &steps, const Aggref *call) {
    NodeSpec::Call columns{NIL, call->aggfilter != nullptr ? column_for(steps.input, call->aggfilter) : -1,
                           call->aggdistinct != NIL};
    for (const TargetEntry *argument : each<TargetEntry>(call->args)) {
        // The filter may guard an argument against an error.
        const bool is_plain = IsA(argument->expr, Var) || IsA(argument->expr, Const);
        Expr *value = is_plain ? argument->expr : only_when(call->aggfilter, argument->expr);
        columns.arguments = lappend_int(columns.arguments, column_for(steps.input, value));
    }
    steps.spec.calls = lappend(steps.spec.calls, columns.as_list());

    auto *partial = castNode(Aggref, without_distinct(call));
    mark_partial_aggref(partial, AGGSPLIT_INITIAL_SERIAL);
    add_column_to_pathtarget(steps.partial, as_expression(partial), 0);
    if (!columns.is_distinct)
        return true;

    SortGroupClause *key =
        for_column(nth<SortGroupClause>(call->aggdistinct, 0), linitial_int(columns.arguments));
    const SortGroupClause *other = std::exchange(steps.spec.distinct_key, key);
    return other == nullptr || equal(other, key);
}

} // namespace

std::optional<AggregationSteps> AggregationSteps::of(PlannerInfo *root, const PathTarget *output,
                                                     Node *having) {
    List *clauses = root->parse->groupClause;
    if (root->parse->groupingSets != NIL || root->parse->hasTargetSRFs || !grouping_is_hashable(clauses))
        return std::nullopt;

    AggregationSteps steps{};
    steps.partial = create_empty_pathtarget();
    for (SortGroupClause *clause : each<SortGroupClause>(clauses)) {
        steps.spec.keys = lappend(steps.spec.keys, for_column(clause, list_length(steps.partial->exprs)));
        add_column_to_pathtarget(steps.partial,
                                 as_expression(get_sortgroupclause_expr(clause, root->processed_tlist)),
                                 clause->tleSortGroupRef);
    }
    List *calls = NIL;
    if (!find_parts(list_of(output->exprs, having), steps.partial, calls))
        return std::nullopt;

    steps.input = copy_pathtarget(steps.partial);
    for (const Aggref *call : each<Aggref>(calls)) {
        if (!can_accumulate(call) || !add_call(steps, call))
            return std::nullopt;
    }
    if (steps.partial->exprs == NIL || (steps.spec.distinct_key != nullptr && !grouping_is_sortable(clauses)))
        return std::nullopt;

    set_pathtarget_cost_width(root, steps.input);
    set_pathtarget_cost_width(root, steps.partial);
    steps.final = copy_pathtarget(const_cast<PathTarget *>(output));
    steps.final->exprs = castNode(List, without_distinct(output->exprs));
    steps.having = castNode(List, without_distinct(having));
    return steps;
}

index::GroupingKeys AggregationSteps::keys_of(const List *clauses) const {
    index::GroupingKeys keys;
    for (const SortGroupClause *clause : each<SortGroupClause>(clauses)) {
        keys.expressions = lappend(keys.expressions, list_nth(input->exprs, column_of(clause)));
        keys.equality_operators = lappend_oid(keys.equality_operators, clause->eqop);
    }
    return keys;
}

} // namespace feature_ext::aggregate
