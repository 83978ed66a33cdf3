#include "nodes/asof/plan/paths.h"

#include "engine/scan/processes.h"
#include "index/plan/subqueries.h"
#include "nodes/asof/execute/node.h"
#include "nodes/asof/plan/cost.h"
#include "nodes/asof/plan/indexed_sides.h"
#include "nodes/asof/plan/lookups.h"
#include "nodes/asof/plan/self_join.h"
#include "nodes/asof/plan/split.h"
#include "nodes/window/plan/demand.h"
#include "nodes/window/plan/grouped_input.h"
#include "nodes/window/plan/no_harm.h"
#include "pg/planner.h"
#include "query/declared_position.h"
#include "query/last_match_order.h"

extern "C" {
#include <nodes/makefuncs.h>
#include <optimizer/clauses.h>
#include <optimizer/cost.h>
#include <optimizer/optimizer.h>
#include <optimizer/pathnode.h>
#include <optimizer/paths.h>
#include <optimizer/planmain.h>
#include <optimizer/restrictinfo.h>
#include <optimizer/tlist.h>
#include <utils/guc.h>
}

namespace feature_ext::join {
namespace {

// The plan of the whole right side. It is kept in the lateral relation's fdw_private, for which a subquery
// has no other use.
struct RightSide {
    const SplitSubquery *split;
    RelOptInfo *lateral;
    PlannerInfo *root;
    const RelOptInfo *rows;
    bool has_index;
};

// What the paths for one pair of relations share.
struct JoinLayout {
    const RightSide *right;
    NodeSpec spec;
    PathTarget *left_target;
    List *scan_columns;
    List *filter;
    List *left_only = NIL; // see make_self_join()

    int outputs() const { return list_length(scan_columns) - list_length(left_target->exprs); }
};

struct LastJoinPath {
    CustomPath custom;
    const JoinLayout *layout;
    NodeSpec spec; // the layout's, plus the choice of method
    Path *right;
};

List *target_list_of(const List *columns) {
    List *entries = NIL;
    for (AttrNumber number = 1; const Expr *column : each<Expr>(columns))
        entries = lappend(entries, makeTargetEntry(copy_node(column), number++, nullptr, false));
    return entries;
}

// Plans the whole right side, in place of the lateral subquery as it was first planned. The SubqueryScan on
// top only makes set_plan_references() descend into it, and is then removed as trivial.
Plan *right_plan(const RightSide &right, Path *path) {
    right.lateral->subroot = right.root;
    auto *scan = makeNode(SubqueryScan);
    scan->scan.scanrelid = right.lateral->relid;
    scan->subplan = create_plan(right.root, path);
    List *columns = NIL;
    for (TargetEntry *entry : each<TargetEntry>(scan->subplan->targetlist))
        columns = lappend(columns, makeVarFromTargetEntry(static_cast<int>(right.lateral->relid), entry));
    scan->scan.plan.targetlist = target_list_of(columns);
    return &scan->scan.plan;
}

Plan *plan_last_join(PlannerInfo * /*root*/, RelOptInfo * /*join*/, CustomPath *path, List *target_list,
                     List * /*clauses*/, List *children) {
    const auto *chosen = reinterpret_cast<LastJoinPath *>(path);
    const JoinLayout &layout = *chosen->layout;
    auto *scan = makeNode(CustomScan);
    scan->methods = &scan_methods;
    scan->flags = path->flags;
    scan->scan.plan.targetlist = target_list;
    scan->scan.plan.qual = layout.filter;
    scan->custom_plans = lappend(children, right_plan(*layout.right, chosen->right));
    scan->custom_scan_tlist = target_list_of(layout.scan_columns);
    chosen->spec.store_in(scan);
    return &scan->scan.plan;
}

const CustomPathMethods path_methods{node_name, plan_last_join, nullptr};

bool is_same_column(Node *a, Node *b) {
    if (IsA(a, Var) && IsA(b, Var))
        return castNode(Var, a)->varno == castNode(Var, b)->varno &&
               castNode(Var, a)->varattno == castNode(Var, b)->varattno;
    return IsA(a, PlaceHolderVar) && IsA(b, PlaceHolderVar) &&
           castNode(PlaceHolderVar, a)->phid == castNode(PlaceHolderVar, b)->phid;
}

// From version 16 a Var also records the outer joins that can null it, and all Vars for one column must agree
// on that within a node. This replaces the Vars of `expressions` by their counterparts in `known`, and clears
// `all_known` if one has none.
List *with_known_vars(const List *known, const List *expressions, bool &all_known) {
    return castNode(List, replace_nodes(expressions, [&](Node *part) -> Node * {
                        if (!IsA(part, Var) && !IsA(part, PlaceHolderVar))
                            return nullptr;
                        for (Node *column : each<Node>(known)) {
                            if (is_same_column(column, part))
                                return column;
                        }
                        all_known = false;
                        return part;
                    }));
}

JoinLayout *layout_of(PlannerInfo *root, const RelOptInfo *join, const RelOptInfo *left,
                      const RightSide &right, List *filter) {
    // The row identity columns of an updated partitioned table cannot be part of a scan tuple.
    if (any_node(left->reltarget->exprs,
                 [](Node *part) { return IsA(part, Var) && castNode(Var, part)->varno == ROWID_VAR; }))
        return nullptr;
    const SplitSubquery &split = *right.split;
    bool is_complete = true;
    PathTarget *left_target = create_empty_pathtarget();
    left_target->exprs = with_known_vars(left->reltarget->exprs, split.left_columns, is_complete);
    add_new_columns_to_pathtarget(left_target, left->reltarget->exprs);

    List *seen_above = columns_of(list_of(join->reltarget->exprs, filter), right.lateral);
    List *outputs = with_known_vars(list_concat(seen_above, split.outputs), split.outputs, is_complete);
    auto *layout = make<JoinLayout>(&right, split.spec, set_pathtarget_cost_width(root, left_target),
                                    list_concat_copy(left_target->exprs, outputs), filter);
    layout->spec.residual = with_known_vars(layout->scan_columns, split.spec.residual, is_complete);
    return is_complete ? layout : nullptr;
}

// Null unless one scan can serve both sides.
JoinLayout *as_self_join(PlannerInfo *root, const RelOptInfo *left, const JoinLayout &general) {
    auto *layout = make<JoinLayout>(general);
    List *outputs = list_copy_tail(general.scan_columns, list_length(general.left_target->exprs));
    layout->left_target = copy_pathtarget(general.left_target);
    if (!make_self_join(root, left, general.right->root, list_length(outputs), layout->left_target,
                        layout->spec, layout->left_only))
        return nullptr;
    set_pathtarget_cost_width(root, layout->left_target);
    layout->scan_columns = list_concat_copy(layout->left_target->exprs, outputs);
    return layout;
}

// Offers the paths for one pair of relations.
class PathMaker {
public:
    PathMaker(PlannerInfo *root, RelOptInfo *join, RelOptInfo *left, const JoinLayout &layout, JoinType type)
        : root_(root), join_(join), left_(left), layout_(layout), type_(type) {}

    void add_serial(Path *left, Path *right, bool needs_order) const {
        const bool merges = !fits_in_memory(right);
        // A merge would have to sort its result. So it keeps the order only where that is needed.
        List *pathkeys = merges ? NIL : build_join_pathkeys(root_, join_, type_, left->pathkeys);
        NodeSpec spec = layout_.spec;
        spec.merges = merges;
        spec.keeps_order = needs_order || pathkeys != NIL;
        add_path(join_, make_path(spec, left, right, 0, pathkeys));
    }

    // Either side may be null.
    void add_parallel(Path *left, Path *right) const {
        if (!join_->consider_parallel || left == nullptr || right == nullptr || !left->parallel_safe ||
            !right->parallel_safe)
            return;
        NodeSpec spec = layout_.spec;
        spec.divides_left = !list_member_ptr(left_->partial_pathlist, left);
        if (fits_in_memory(right) && (!spec.divides_left || is_divisible(left)))
            add_partial(spec, left, right, workers_for(left, 0));
        spec.merges = true;
        if (!spec.keys.empty())
            add_partial(spec, left, right, workers_for(left, size_of(right)));
    }

    // Adds paths that read both sides in one scan. In a single process that pays only if the rows come
    // grouped or a hash table would not fit; otherwise hashing is as fast, and keeps the order.
    void add_self_join(Path *left, bool is_grouped, Path *right) const {
        NodeSpec spec = layout_.spec;
        spec.is_grouped = is_grouped;
        if (is_grouped || !fits_in_memory(right))
            add_path(join_, make_path(spec, left, right, 0, NIL));
        right = get_cheapest_parallel_safe_total_inner(layout_.right->rows->pathlist);
        spec.divides_left = true;
        if (join_->consider_parallel && left->parallel_safe && right != nullptr && !spec.keys.empty())
            add_partial(spec, left, right, workers_for(left, 0));
    }

private:
    // A scan's cost is about its number of pages, but an event index saves only the reading of those.
    static double size_of(const Path *side) {
        return index::is_scan_path(side) ? side->total_cost + cpu_tuple_cost * side->rows : side->total_cost;
    }

    int workers_for(const Path *left, double besides) const {
        const int workers = compute_parallel_worker(
            left_, std::min<double>(size_of(left) + besides, MaxBlockNumber), -1, engine::most_workers());
        return std::min(std::max(workers, left->parallel_workers), engine::most_workers());
    }

    void add_partial(const NodeSpec &spec, Path *left, Path *right, int workers) const {
        if (workers > 0)
            add_partial_path(join_, make_path(spec, left, right, workers, NIL));
    }

    Path *make_path(const NodeSpec &spec, Path *left, Path *right, int workers, List *pathkeys) const {
        left = &create_projection_path(root_, left_, left, layout_.left_target)->path;
        auto *result = make<LastJoinPath>(CustomPath{}, &layout_, spec, right);
        result->custom.flags = CUSTOMPATH_SUPPORT_PROJECTION;
        result->custom.custom_paths = list_of(left);
        result->custom.methods = &path_methods;

        Path *path = &result->custom.path;
        path->type = T_CustomPath;
        path->pathtype = T_CustomScan;
        path->parent = join_;
        path->pathtarget = join_->reltarget;
        path->parallel_aware = workers > 0 && (spec.merges || spec.divides_left);
        path->parallel_safe = join_->consider_parallel && left->parallel_safe && right->parallel_safe;
        path->parallel_workers = workers;
        path->pathkeys = pathkeys;
        estimate_cost(root_, spec, layout_.filter, left, right, path);
        return path;
    }

    PlannerInfo *root_;
    RelOptInfo *join_;
    RelOptInfo *left_;
    const JoinLayout &layout_;
    JoinType type_;
};

// The side's unparameterised paths, cheapest first. If order matters, it prefers those with no Gather, which
// would interleave rows differently on each run.
List *usable_paths(const RelOptInfo *side, bool needs_order) {
    List *all = NIL;
    List *safe = NIL;
    for (Path *path : each<Path>(side->pathlist)) {
        if (path->param_info != nullptr)
            continue;
        all = lappend(all, path);
        if (path->parallel_safe)
            safe = lappend(safe, path);
    }
    return needs_order && safe != NIL ? safe : all;
}

// Reading a table's pages ourselves is several times faster than a Parallel Seq Scan.
Path *left_for_workers(const RelOptInfo *left) {
    Path *whole = get_cheapest_parallel_safe_total_inner(left->pathlist);
    const bool takes_partial = left->partial_pathlist != NIL && (whole == nullptr || !is_divisible(whole));
    return takes_partial ? nth<Path>(left->partial_pathlist, 0) : whole;
}

// The planner keeps any LIMIT out of workers, which might pick different rows. This subquery's order is
// total, so only its expressions need to be parallel safe.
bool is_safe_in_workers(PlannerInfo *root, const RelOptInfo *lateral, const SplitSubquery &split) {
    List *expressions = list_of(split.left_columns, split.spec.residual, lateral->reltarget->exprs,
                                lateral->baserestrictinfo);
    return root->glob->parallelModeOK && is_parallel_safe(root, as_node(expressions));
}

// Removes the nested loops over the subquery. Without an index each left row scans the whole right side, so a
// left side that was estimated at one row but has a million would be ruinous.
void drop_nested_loops(RelOptInfo *join, const RelOptInfo *lateral) {
    for (Path *path : each<Path>(list_copy(join->pathlist))) {
        if (IsA(path, NestPath) && castNode(NestPath, path)->jpath.innerjoinpath->parent == lateral)
            join->pathlist = list_delete_ptr(join->pathlist, path);
    }
}

// Whether the join pads the subquery's row with NULLs only if there is none, and then filters at most.
bool is_plain_left_join(const RelOptInfo *join, const RelOptInfo *lateral, const List *conditions) {
    return lateral->baserestrictinfo == NIL &&
           std::ranges::all_of(each<Node>(lateral->reltarget->exprs),
                               [](Node *column) { return IsA(column, Var); }) &&
           std::ranges::all_of(each<RestrictInfo>(conditions), [&](const RestrictInfo *one) {
               return RINFO_IS_PUSHED_DOWN(one, join->relids);
           });
}

// LastJoin evaluates the right side's expressions also for rows that match no left row.
bool may_fail_on_other_rows(const RightSide &right) {
    List *evaluated = list_concat_copy(right.split->left_columns, right.split->spec.residual);
    evaluated = list_concat(evaluated, get_tlist_exprs(right.root->processed_tlist, true));
    for (const RelOptInfo *part :
         std::span(right.root->simple_rel_array, right.root->simple_rel_array_size)) {
        if (part == nullptr)
            continue;
        if (part->rtekind != RTE_RELATION)
            return true;
        for (const RestrictInfo *condition :
             each<RestrictInfo>(list_concat_copy(part->baserestrictinfo, part->joininfo)))
            evaluated = lappend(evaluated, condition->clause);
    }
    return window::may_fail(evaluated);
}

// LastJoin reads all of the right side before it returns a row, and may spill. So it replaces a nested loop
// that the user wrote only if that would read all of the right side too, for every left row.
bool must_keep_plan(PlannerInfo *root, const RelOptInfo *join, const RelOptInfo *left,
                    const RightSide &right) {
    return right.has_index || temp_file_limit >= 0 || window::is_rescanned(root) ||
           window::demand_for_join(root, join, left) <= window::Demand::unknown ||
           may_fail_on_other_rows(right);
}

// A row mark reads the subquery's whole row as a record, and the scan tuple can give it only one type.
bool has_row_of_two_types(const PlannerInfo *root, const RelOptInfo *lateral) {
    const auto is_named_row = [lateral](Node *part) {
        const auto *column = reinterpret_cast<const Var *>(part);
        return IsA(part, Var) && column->varno == static_cast<int>(lateral->relid) && column->varattno == 0 &&
               column->vartype != RECORDOID;
    };
    const Query *query = root->parse;
    return root->rowMarks != NIL &&
           any_node(list_of(root->processed_tlist, query->jointree, query->returningList), is_named_row);
}

Path *find_hashed_join(const RelOptInfo *relation) {
    for (Path *path : each<Path>(IS_JOIN_REL(relation) ? relation->pathlist : NIL)) {
        if (Path *join = window::below_projections(path); is_hashed_last_join(join))
            return join;
    }
    return nullptr;
}

RelOptInfo *left_of(const Path *join) {
    return nth<Path>(reinterpret_cast<const CustomPath *>(join)->custom_paths, 0)->parent;
}

// A copy of a LastJoin path that reads its left side through the path that `scan` makes. Null if that makes
// none.
Path *with_left(Path *join, const List *needed, FunctionRef<Path *(PathTarget *)> scan) {
    auto *copy = make<LastJoinPath>(*reinterpret_cast<LastJoinPath *>(join));
    NodeSpec &spec = copy->spec;
    PathTarget *target = copy->layout->left_target;
    List *read = list_of(list_copy(needed), spec.residual, copy->layout->filter);
    for (const Vector<ColumnPair> *pairs : {&spec.keys, &spec.bound.columns, &spec.stop.columns}) {
        for (const ColumnPair &pair : *pairs)
            read = lappend(read, list_nth(target->exprs, pair.left));
    }
    Path *left = scan(index::without_unread_ctids(target, read));
    if (left == nullptr)
        return nullptr;

    Path *path = &copy->custom.path;
    const Path *former = nth<Path>(copy->custom.custom_paths, 0);
    path->startup_cost += left->startup_cost - former->startup_cost;
    path->total_cost += left->total_cost - former->total_cost;
    path->parallel_safe = path->parallel_safe && left->parallel_safe;
    path->pathkeys = NIL;
    copy->custom.custom_paths = list_of(left);
    spec.keeps_order = true;
    return path;
}

} // namespace

void prepare_last_join(PlannerInfo *root, RelOptInfo *lateral) {
    if (lateral->reloptkind != RELOPT_BASEREL || lateral->subroot == nullptr || IS_DUMMY_REL(lateral) ||
        bms_is_empty(lateral->lateral_relids) || has_row_of_two_types(root, lateral))
        return;
    const SplitSubquery *split = SplitSubquery::of(root, lateral);
    if (split == nullptr)
        return;
    index::set_join_methods({find_hashed_join, left_of, with_left});
    PlannerInfo *right = plan_subquery(root, split->right_query);
    lateral->fdw_private =
        make<RightSide>(split, lateral, right, fetch_upper_rel(right, UPPERREL_FINAL, nullptr),
                        can_look_up(lateral, split->compares_keys));
    lateral->consider_parallel = is_safe_in_workers(root, lateral, *split);

    // Before version 17, a join with a one-time condition is not shown to extensions.
    for (RestrictInfo *condition :
         each<RestrictInfo>(list_concat_copy(lateral->joininfo, lateral->baserestrictinfo)))
        condition->pseudoconstant = false;
}

void add_last_join_paths(PlannerInfo *root, RelOptInfo *join, RelOptInfo *left, RelOptInfo *lateral,
                         JoinType type, List *conditions) {
    const auto *right = static_cast<const RightSide *>(lateral->fdw_private);
    if (right == nullptr || !bms_is_empty(join->lateral_relids) || IS_OTHER_REL(join))
        return;
    if (type == JOIN_LEFT ? !is_plain_left_join(join, lateral, conditions) : type != JOIN_INNER)
        return;
    const bool is_plain_sql = !is_lowered_join(root->simple_rte_array[lateral->relid]);
    if (is_plain_sql && must_keep_plan(root, join, left, *right))
        return;
    List *all = list_concat_copy(lateral->baserestrictinfo, conditions);
    List *filter = list_concat(extract_actual_clauses(all, true), extract_actual_clauses(all, false));
    JoinLayout *layout = layout_of(root, join, left, *right, filter);
    // The nested loop that a user wrote gave its rows in the left side's order.
    const bool needs_order = is_plain_sql || needs_input_order(root);
    const List *left_paths = usable_paths(left, needs_order);
    if (layout == nullptr || left_paths == NIL)
        return;
    layout->spec.keeps_unmatched = type == JOIN_LEFT;
    if (!right->has_index && !is_plain_sql)
        drop_nested_loops(join, lateral);
    Path *whole_right = nth<Path>(usable_paths(right->rows, needs_order), 0);
    Path *left_by_index = needs_order ? nullptr : indexed_left(root, left, layout->left_target, layout->spec);
    const auto add_paths = [&](const JoinLayout &own, Path *serial_right, Path *parallel_right) {
        const PathMaker maker(root, join, left, own, type);
        for (Path *path : each<Path>(left_paths))
            maker.add_serial(path, serial_right, needs_order);
        if (!needs_order)
            maker.add_parallel(left_for_workers(left), parallel_right);
        if (left_by_index != nullptr) {
            maker.add_serial(left_by_index, serial_right, false);
            maker.add_parallel(left_by_index, parallel_right);
        }
    };
    add_paths(*layout, whole_right, get_cheapest_parallel_safe_total_inner(right->rows->pathlist));
    auto *indexed = make<JoinLayout>(*layout);
    if (Path *right_by_index = indexed_right(root, right->root, layout->outputs(), indexed->spec))
        add_paths(*indexed, right_by_index, right_by_index);

    const JoinLayout *self_join = needs_order ? nullptr : as_self_join(root, left, *layout);
    if (self_join == nullptr)
        return;
    const PathMaker maker(root, join, left, *self_join, type);
    if (self_join->left_only == NIL)
        maker.add_self_join(create_seqscan_path(root, left, nullptr, 0), false, whole_right);
    const index::ScanPath scan =
        indexed_self_join(root, left, self_join->left_target, self_join->left_only, self_join->spec);
    if (scan.path != nullptr)
        maker.add_self_join(scan.path, scan.is_grouped, whole_right);
}

bool is_hashed_last_join(const Path *path) {
    const auto *ours = reinterpret_cast<const LastJoinPath *>(path);
    return IsA(path, CustomPath) && ours->custom.methods == &path_methods && !ours->spec.merges;
}

} // namespace feature_ext::join
