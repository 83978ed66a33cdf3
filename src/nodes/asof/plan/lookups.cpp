#include "nodes/asof/plan/lookups.h"

#include "query/comparisons.h"

extern "C" {
#include <optimizer/paths.h>
}

namespace feature_ext::join {
namespace {

bool reads_parameter(const Expr *condition, const List *parameters) {
    return any_node(condition, [&](Node *part) {
        return IsA(part, Param) && castNode(Param, part)->paramkind == PARAM_EXEC &&
               std::ranges::count(each<PlannerParamItem>(parameters), castNode(Param, part)->paramid,
                                  &PlannerParamItem::paramId) > 0;
    });
}

bool is_equality(Expr *condition) {
    const std::optional<BtreeComparison> comparison = as_comparison(condition);
    return comparison && comparison->is_equality();
}

bool serves(IndexOptInfo *index, const Expr *condition) {
    if (index->indpred != NIL && !index->predOK)
        return false;
    for (int column = 0; column < index->nkeycolumns; column++) {
        if (any_node(condition,
                     [&](Node *operand) { return match_index_to_operand(operand, column, index); }))
            return true;
    }
    return false;
}

bool has_index(const PlannerInfo *root, const List *parameters, bool by_equality) {
    check_stack_depth();
    for (const RelOptInfo *relation : std::span(root->simple_rel_array, root->simple_rel_array_size)) {
        if (relation == nullptr)
            continue;
        if (relation->subroot != nullptr && has_index(relation->subroot, parameters, by_equality))
            return true;
        for (const RestrictInfo *condition : each<RestrictInfo>(relation->baserestrictinfo)) {
            if (!reads_parameter(condition->clause, parameters) ||
                (by_equality && !is_equality(condition->clause)))
                continue;
            // Another server's indexes show only in its costs.
            if (relation->fdwroutine != nullptr ||
                std::ranges::any_of(each<IndexOptInfo>(relation->indexlist),
                                    [&](IndexOptInfo *index) { return serves(index, condition->clause); }))
                return true;
        }
    }
    return false;
}

} // namespace

bool can_look_up(const RelOptInfo *lateral, bool by_equality) {
    return has_index(lateral->subroot, lateral->subplan_params, by_equality);
}

} // namespace feature_ext::join
