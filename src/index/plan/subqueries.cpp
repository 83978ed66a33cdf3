#include "index/plan/subqueries.h"

#include "query/lineage.h"

extern "C" {
#include <access/sysattr.h>
#include <nodes/makefuncs.h>
#include <optimizer/tlist.h>
#include <parser/parsetree.h>
}

namespace feature_ext::index {

RelOptInfo *from_relation_of(const PlannerInfo *query) {
    if (query == nullptr || query->init_plans != NIL || query->rowMarks != NIL)
        return nullptr;
    const Query *text = query->parse;
    const bool has_steps = text->hasAggs || text->hasWindowFuncs || text->hasTargetSRFs ||
                           text->groupClause != NIL || text->groupingSets != NIL || query->hasHavingQual ||
                           text->distinctClause != NIL || text->sortClause != NIL ||
                           text->limitCount != nullptr || text->limitOffset != nullptr ||
                           text->setOperations != nullptr;
    if (has_steps || query->placeholder_list != NIL || bms_is_empty(query->all_baserels))
        return nullptr;
    if (int rt_index = 0; bms_get_singleton_member(query->all_baserels, &rt_index))
        return query->simple_rel_array[rt_index];
    for (RelOptInfo *join : each<RelOptInfo>(query->join_rel_list)) {
        if (join->reloptkind == RELOPT_JOINREL && bms_is_subset(query->all_baserels, join->relids))
            return join;
    }
    return nullptr;
}

List *in_subquery(const RelOptInfo *subquery, const List *expressions) {
    return castNode(List, replace_nodes(expressions, [subquery](Node *part) -> Node * {
                        if (!IsA(part, Var))
                            return nullptr;
                        const Var *column = castNode(Var, part);
                        if (column->varattno == 0)
                            return part;
                        if (Node *output = planned_output(subquery, column))
                            return output;
                        return as_node(makeNullConst(column->vartype, column->vartypmod, column->varcollid));
                    }));
}

PathTarget *without_unread_ctids(PathTarget *target, const List *read) {
    PathTarget *copy = copy_pathtarget(target);
    for (int at = 0; at < list_length(copy->exprs); ++at) {
        const auto *column = static_cast<const Var *>(list_nth(copy->exprs, at));
        const auto reads_it = [column](Node *part) {
            return IsA(part, Var) &&
                   (castNode(Var, part)->varattno == 0 || castNode(Var, part)->varattno == column->varattno);
        };
        if (IsA(column, Var) && column->varattno == SelfItemPointerAttributeNumber &&
            !any_node(read, reads_it))
            lfirst(list_nth_cell(copy->exprs, at)) = makeNullConst(TIDOID, -1, InvalidOid);
    }
    return copy;
}

} // namespace feature_ext::index
