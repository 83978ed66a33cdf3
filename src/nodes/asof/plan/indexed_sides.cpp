#include "nodes/asof/plan/indexed_sides.h"

#include "index/plan/subqueries.h"
#include "nodes/asof/plan/self_join.h"

extern "C" {
#include <nodes/makefuncs.h>
#include <optimizer/tlist.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::join {
namespace {

// `value_of` gives the expression of a right column.
template <typename ValueOf>
index::GroupingKeys keys_of(const NodeSpec &spec, bool with_order, const ValueOf &value_of) {
    index::GroupingKeys keys;
    const auto add = [&](int column, Oid sort_operator) {
        keys.expressions = lappend(keys.expressions, value_of(column));
        keys.equality_operators =
            lappend_oid(keys.equality_operators, get_equality_op_for_ordering_op(sort_operator, nullptr));
    };
    for (const ColumnPair &key : spec.keys)
        add(key.right, key.sort_operator);
    for (size_t at = 0; with_order && at < spec.order.size(); ++at)
        add(spec.order[at].right, spec.order[at].sort_operator);
    return keys;
}

} // namespace

Path *indexed_left(PlannerInfo *root, RelOptInfo *left, PathTarget *target, const NodeSpec &spec) {
    if (may_recheck_rows(root) || !index::has_event_index(root, left))
        return nullptr;
    const auto value_of = [&](int right) {
        return list_nth(target->exprs, std::ranges::find(spec.keys, right, &ColumnPair::right)->left);
    };
    return index::make_scan_path(root, left, {target, keys_of(spec, false, value_of)}).path;
}

Path *indexed_right(PlannerInfo *root, PlannerInfo *right, int outputs, NodeSpec &spec) {
    RelOptInfo *source = index::from_relation_of(right);
    if (source == nullptr || may_recheck_rows(root) || !index::has_event_index(right, source))
        return nullptr;
    PathTarget *target = right->upper_targets[UPPERREL_FINAL];
    const auto scan = [&](PathTarget *columns, const NodeSpec &own) {
        const auto value_of = [columns](int column) { return list_nth(columns->exprs, column); };
        return index::make_scan_path(right, source,
                                     {columns, keys_of(own, false, value_of), {keys_of(own, true, value_of)}})
            .path;
    };
    if (!IS_SIMPLE_REL(source) || !ends_in_scan_order(spec, target->exprs, outputs))
        return scan(target, spec);

    NodeSpec shorter = spec;
    shorter.order.pop_back();
    PathTarget *without_ctid = copy_pathtarget(target);
    lfirst(list_nth_cell(without_ctid->exprs, spec.order.back().right)) =
        makeNullConst(TIDOID, -1, InvalidOid);
    if (Path *path = shorter.order.empty() ? nullptr : scan(without_ctid, shorter)) {
        spec = shorter;
        return path;
    }
    return index::make_scan_path(right, source, {target}).path;
}

index::ScanPath indexed_self_join(PlannerInfo *root, RelOptInfo *left, PathTarget *target, List *left_only,
                                  const NodeSpec &spec) {
    const auto value_of = [&](int column) { return list_nth(target->exprs, spec.right_in_left[column]); };
    return index::make_scan_path(
        root, left, {target, keys_of(spec, false, value_of), {keys_of(spec, true, value_of)}, left_only});
}

} // namespace feature_ext::join
