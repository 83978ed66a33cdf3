#include "nodes/asof/plan/self_join.h"

#include "nodes/window/plan/no_harm.h"
#include "pg/expressions.h"

extern "C" {
#include <access/sysattr.h>
#include <catalog/pg_class.h>
#include <nodes/makefuncs.h>
#include <optimizer/tlist.h>
#include <rewrite/rewriteManip.h>
}

namespace feature_ext::join {
namespace {

// InvalidOid unless the relation is one whole table, of which the user may see every row.
Oid plain_table(const PlannerInfo *root, const RelOptInfo *relation) {
    if (relation->reloptkind != RELOPT_BASEREL || relation->rtekind != RTE_RELATION)
        return InvalidOid;
    const RangeTblEntry *entry = root->simple_rte_array[relation->relid];
    const bool is_stored = entry->relkind == RELKIND_RELATION || entry->relkind == RELKIND_MATVIEW;
    return is_stored && !entry->inh && entry->tablesample == nullptr && entry->securityQuals == NIL
               ? entry->relid
               : InvalidOid;
}

List *conditions_on(const RelOptInfo *relation) {
    List *conditions = NIL;
    for (const RestrictInfo *condition : each<RestrictInfo>(relation->baserestrictinfo))
        conditions = lappend(conditions, condition->clause);
    return conditions;
}

// Whether the node has a meaning only in the plan that it was made for.
bool belongs_to_plan(Node *node) {
    return IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) || IsA(node, PlaceHolderVar) ||
           (IsA(node, Param) && castNode(Param, node)->paramkind != PARAM_EXTERN);
}

// The index of the value among the target's columns, to which it is added if it is new.
int column_in(PathTarget *target, Expr *value) {
    add_new_column_to_pathtarget(target, value);
    const auto columns = each<Expr>(target->exprs);
    return static_cast<int>(std::ranges::find_if(columns, [value](Expr *one) { return equal(one, value); }) -
                            columns.begin());
}

} // namespace

bool may_recheck_rows(const PlannerInfo *root) {
    const CmdType command = root->parse->commandType;
    return root->rowMarks != NIL || (command != CMD_SELECT && command != CMD_INSERT);
}

bool ends_in_scan_order(const NodeSpec &spec, const List *columns, int outputs) {
    const OrderColumn &last = spec.order.back();
    Node *value = nth<Node>(columns, last.right);
    return last.is_descending_ctid() && spec.only_breaks_ties(last.right, outputs) && IsA(value, Var) &&
           castNode(Var, value)->varattno == SelfItemPointerAttributeNumber;
}

bool make_self_join(const PlannerInfo *root, const RelOptInfo *left, const PlannerInfo *right, int outputs,
                    PathTarget *left_target, NodeSpec &spec, List *&left_only) {
    int rt_index = 0;
    if (may_recheck_rows(root) || !bms_get_singleton_member(right->all_baserels, &rt_index))
        return false;
    const RelOptInfo *table = right->simple_rel_array[rt_index];
    if (!OidIsValid(plain_table(root, left)) || plain_table(root, left) != plain_table(right, table))
        return false;

    List *moved = copy_node(list_of(get_tlist_exprs(right->processed_tlist, true), conditions_on(table)));
    if (any_node(moved, &belongs_to_plan))
        return false;
    ChangeVarNodes(as_node(moved), rt_index, static_cast<int>(left->relid), 0);
    List *columns = nth<List>(moved, 0);
    List *conditions = nth<List>(moved, 1);
    const auto is_one_value = [&](const ColumnPair &pair) {
        return equal(list_nth(left_target->exprs, pair.left), list_nth(columns, pair.right));
    };
    if (!std::ranges::all_of(spec.keys, is_one_value) || !ends_in_scan_order(spec, columns, outputs))
        return false;

    // A side's expressions are evaluated for the other's rows too.
    List *filter = list_difference(conditions, conditions_on(left));
    left_only = list_difference(conditions_on(left), conditions);
    if ((left_only != NIL && window::may_fail(list_concat_copy(left_only, left_target->exprs))) ||
        (filter != NIL && window::may_fail(list_concat_copy(filter, columns))))
        return false;

    const int ctid = spec.order.back().right;
    spec.order.pop_back();
    for (int column = 0; column < list_length(columns); ++column)
        spec.right_in_left.push_back(column != ctid ? column_in(left_target, nth<Expr>(columns, column))
                                                    : NodeSpec::no_column);
    if (filter != NIL)
        spec.right_filter = column_in(left_target, make_ands_explicit(filter));
    if (left_only != NIL)
        spec.left_filter = column_in(left_target, make_ands_explicit(left_only));
    spec.merges = true;
    return true;
}

} // namespace feature_ext::join
