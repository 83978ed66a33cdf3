#include "serving/analysis/from_chain.h"

#include "query/lineage.h"
#include "query/subqueries.h"
#include "serving/analysis/window_extent.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <rewrite/rewriteManip.h>
}

namespace feature_ext::serving {
namespace {

Refusal refusal_of_level(const Query *query) {
    if (query->hasAggs || query->groupClause != NIL || query->groupingSets != NIL ||
        query->havingQual != nullptr)
        return {"It groups rows.", "Aggregate over a window."};
    if (query->distinctClause != NIL)
        return {"It has DISTINCT."};
    if (query->limitCount != nullptr || query->limitOffset != nullptr)
        return {"It has LIMIT or OFFSET."};
    if (query->hasTargetSRFs)
        return {"Its select list has a set-returning function."};
    if (query->rowMarks != NIL)
        return {"It locks rows."};
    if (query->setOperations != nullptr && union_all_branches(query) == NIL)
        return {"It has UNION, INTERSECT or EXCEPT."};

    const int rt_index = first_rt_index(query);
    const RangeTblEntry *entry = rt_index != 0 ? entry_of(query, rt_index) : nullptr;
    if (entry == nullptr || (entry->rtekind != RTE_SUBQUERY && entry->rtekind != RTE_RELATION))
        return {"Its FROM clause does not start with a table."};
    if (entry->tablesample != nullptr)
        return {"It has TABLESAMPLE."};
    return refusal_of_joins(query);
}

// Whether a condition, in terms of a UNION ALL, holds for the rows of the first branch and for no others.
bool picks_first_branch(const ChainLevel &level, const Node *condition) {
    return condition != nullptr && is_true_constant(in_branch(level, level.rt_index, condition)) &&
           std::ranges::all_of(source_rt_indexes(level), [&](int rt_index) {
               const Node *value = in_branch(level, rt_index, condition);
               return IsA(value, Const) && !is_true_constant(value);
           });
}

} // namespace

FromChain::FromChain(Query *query) {
    while (query != nullptr && !(refusal_ = refusal_of_level(query)))
        query = levels_.emplace_back(ChainLevel{query, first_rt_index(query)}).entry()->subquery;
    if (!refusal_)
        refusal_ = check_filters();
}

Refusal FromChain::check_filters() {
    const auto union_below = [this](int level) {
        return static_cast<int>(
            std::find_if(levels_.begin() + level, levels_.end(), std::mem_fn(&ChainLevel::is_union)) -
            levels_.begin());
    };
    bool sources_are_dropped = false;
    for (int at = 0; at <= last_level(); at++) {
        ChainLevel &level = levels_[at];
        if (level.is_union() && !std::exchange(sources_are_dropped, false))
            return {"Its UNION ALL adds rows.", "To give other rows to a window only, use WINDOW ... UNION."};
        for (const Node *condition : each<Node>(conjuncts(level.query->jointree->quals))) {
            const int next = union_below(at);
            if (next <= last_level() && picks_first_branch(levels_[next], lowered(condition, at, next)))
                sources_are_dropped = level.drops_sources = true;
            else if (const Node *value = lowered(condition, at, std::min(next, last_level()));
                     value == nullptr || !is_true_constant(folded(value)))
                return {
                    "It filters rows with WHERE, QUALIFY or EMIT.",
                    "Put the condition in a FILTER or in a source of WINDOW ... UNION, or make a view of the "
                    "rows that pass and read that."};
        }
    }
    return {};
}

std::optional<int> FromChain::window_level() const {
    for (int at = 0; at <= last_level(); at++) {
        if (window_calls(levels_[at].query) != NIL)
            return at;
    }
    return std::nullopt;
}

Node *FromChain::lowered(const void *expression, int from, int to) const {
    Assert(from <= to && to <= last_level() + 1);
    Node *result = as_node(expression);
    for (int at = from; at < to; at++)
        result = in_terms_of_input(levels_[at].query, levels_[at].rt_index, result);
    return result;
}

Node *FromChain::of_table(const void *expression, int from) const {
    Node *result = lowered(expression, from, last_level() + 1);
    if (result == nullptr)
        return nullptr;
    ChangeVarNodes(result, levels_.back().rt_index, 1, 0);
    return folded(result);
}

bool FromChain::reads_window_result(const void *expression, int level) const {
    check_stack_depth();
    const ChainLevel &own = levels_[level];
    const bool has_windows_below =
        std::any_of(levels_.begin() + level + 1, levels_.end(),
                    [](const ChainLevel &lower) { return window_calls(lower.query) != NIL; });
    return has_windows_below && any_node(expression, [&](Node *node) {
               // A join or subquery might be tied to such a result.
               const auto *column = reinterpret_cast<const Var *>(node);
               if (!IsA(node, Var) || column->varno != own.rt_index || column->varattno <= 0)
                   return IsA(node, Var) || IsA(node, SubLink);
               Node *below = output_of(own.entry()->subquery, column->varattno);
               return contain_windowfuncs(below) || reads_window_result(below, level + 1);
           });
}

bool FromChain::stacks_windows() const {
    for (int at = 0; at <= last_level(); at++) {
        const Query *query = levels_[at].query;
        for (WindowFunc *call : each<WindowFunc>(window_calls(query))) {
            const WindowClause *window = WindowExtent(query, call).window;
            List *keys = list_concat_copy(window->partitionClause, window->orderClause);
            if (reads_window_result(lcons(call, get_sortgrouplist_exprs(keys, query->targetList)), at))
                return true;
        }
    }
    return false;
}

Vector<int> source_rt_indexes(const ChainLevel &level) {
    Vector<int> rt_indexes;
    const Bitmapset *branches = level.is_union() ? rt_indexes_in(level.query->setOperations) : nullptr;
    for (int rt_index = level.rt_index; (rt_index = bms_next_member(branches, rt_index)) >= 0;)
        rt_indexes.push_back(rt_index);
    return rt_indexes;
}

Node *in_branch(const ChainLevel &level, int rt_index, const void *expression) {
    const Query *branch = entry_of(level.query, rt_index)->subquery;
    return folded(replace_nodes(expression, [branch](Node *node) -> Node * {
        if (!IsA(node, Var))
            return nullptr;
        TargetEntry *column = get_tle_by_resno(branch->targetList, castNode(Var, node)->varattno);
        return in_place_of(castNode(Var, node), IsA(column->expr, Const)
                                                    ? as_node(column->expr)
                                                    : as_node(makeVarFromTargetEntry(1, column)));
    }));
}

} // namespace feature_ext::serving
