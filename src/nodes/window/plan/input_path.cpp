#include "nodes/window/plan/input_path.h"

#include "engine/scan/processes.h"
#include "nodes/window/plan/random_calls.h"

extern "C" {
#include <catalog/pg_class.h>
#include <optimizer/clauses.h>
#include <optimizer/cost.h>
#include <optimizer/optimizer.h>
#include <optimizer/pathnode.h>
#include <optimizer/paths.h>
#include <optimizer/tlist.h>
#include <utils/fmgroids.h>
}

namespace feature_ext::window {
namespace {

bool is_safe_but_for_random_calls(PlannerInfo *root, Path *path) {
    check_stack_depth();
    const auto is_safe = [root](Path *part) { return is_safe_but_for_random_calls(root, part); };
    if (path->parallel_safe)
        return true;
    if (IsA(path, ProjectionPath))
        return is_safe(castNode(ProjectionPath, path)->subpath) &&
               is_parallel_safe(root, without_random_calls(path->pathtarget->exprs));
    return IsA(path, AppendPath) && has_random_calls(path->pathtarget->exprs) &&
           std::ranges::all_of(each<Path>(castNode(AppendPath, path)->subpaths), is_safe);
}

// Whether the path is nothing but sequential scans, one after another. The node divides those among its
// workers itself, and keeps their order.
bool is_sequential(Path *path) {
    check_stack_depth();
    if (path->parallel_aware)
        return false;
    switch (nodeTag(path)) {
    case T_ProjectionPath:
        return is_sequential(castNode(ProjectionPath, path)->subpath);
    case T_SubqueryScanPath:
        return is_sequential(castNode(SubqueryScanPath, path)->subpath);
    case T_AppendPath:
        return path->pathkeys == NIL &&
               std::ranges::all_of(each<Path>(castNode(AppendPath, path)->subpaths), is_sequential);
    case T_GroupResultPath:
        return true;
    default:
        constexpr std::array scans{T_SeqScan, T_FunctionScan, T_ValuesScan, T_NamedTuplestoreScan, T_Result};
        return IsA(path, Path) && std::ranges::count(scans, path->pathtype) > 0;
    }
}

// Avoids a path with a Gather, which mixes rows differently on each run and keeps the node out of the
// workers.
Path *cheapest_without_gather(PlannerInfo *root, RelOptInfo *input) {
    if (IS_UPPER_REL(input))
        return input->cheapest_total_path;
    // The list is sorted by cost.
    for (Path *path : each<Path>(input->pathlist)) {
        Path *scan = IsA(path, ProjectionPath) ? castNode(ProjectionPath, path)->subpath : path;
        if (is_safe_but_for_random_calls(root, scan) && path->param_info == nullptr)
            return path;
    }
    return input->cheapest_total_path;
}

// Adds to `target` whatever else `expression` needs.
void add_fields(PathTarget *target, const void *expression) {
    replace_nodes(expression, [target](Node *node) -> Node * {
        if (list_member(target->exprs, node))
            return node;
        if (!is_field(node) && !IsA(node, PlaceHolderVar))
            return nullptr;
        add_column_to_pathtarget(target, as_expression(node), 0);
        return node;
    });
}

// The columns that the node loads. The planner passes up whole columns, but a field is smaller to keep, and
// repeats often enough for a dictionary. It also passes up what the position is made of, needed or not.
PathTarget *loaded_columns(PlannerInfo *root, const RelOptInfo *relation, const PathTarget *given,
                           const PathTarget *output, std::span<const RowPosition::Key> position) {
    const bool needs_all = IS_UPPER_REL(relation) || root->parse->hasTargetSRFs;
    PathTarget *needed = create_empty_pathtarget();
    for (int column = 0; column < list_length(given->exprs); ++column) {
        if (needs_all || get_pathtarget_sortgroupref(given, column) != 0)
            add_column_to_pathtarget(needed, nth<Expr>(given->exprs, column), 0);
    }
    if (!needs_all)
        add_fields(needed, output->exprs);
    for (const RowPosition::Key &key : position)
        add_new_column_to_pathtarget(needed, as_expression(key.value));

    // In the given order, the columns may need no projection.
    PathTarget *target = create_empty_pathtarget();
    for (int column = 0; column < list_length(given->exprs); ++column) {
        if (auto *value = nth<Expr>(given->exprs, column); list_member(needed->exprs, value))
            add_column_to_pathtarget(target, value, get_pathtarget_sortgroupref(given, column));
    }
    add_new_columns_to_pathtarget(target, needed->exprs);
    return set_pathtarget_cost_width(root, target);
}

Path *projected(PlannerInfo *root, Path *path, PathTarget *target);

// An Append cannot project, so its children must leave out the columns that `target` does not read.
Path *without_unread_columns(PlannerInfo *root, AppendPath *append, const PathTarget *target) {
    const List *columns = append->path.pathtarget->exprs;
    Vector<int> kept;
    for (int column = 0; column < list_length(columns); ++column) {
        if (any_node(target->exprs, [&](Node *part) { return equal(part, list_nth(columns, column)); }))
            kept.push_back(column);
    }
    if (std::ssize(kept) == list_length(columns))
        return &append->path;
    const auto narrowed = [&](const PathTarget *all) {
        PathTarget *some = create_empty_pathtarget();
        for (const int column : kept)
            add_column_to_pathtarget(some, nth<Expr>(all->exprs, column),
                                     get_pathtarget_sortgroupref(all, column));
        return set_pathtarget_cost_width(root, some);
    };
    auto *result = make<AppendPath>(*append);
    result->path.pathtarget = narrowed(append->path.pathtarget);
    result->subpaths = NIL;
    for (Path *child : each<Path>(append->subpaths))
        result->subpaths = lappend(result->subpaths, projected(root, child, narrowed(child->pathtarget)));
    return &result->path;
}

Path *projected(PlannerInfo *root, Path *path, PathTarget *target) {
    check_stack_depth();
    if (equal(target->exprs, path->pathtarget->exprs))
        return path;
    Path *rows = IsA(path, ProjectionPath) ? castNode(ProjectionPath, path)->subpath : path;
    if (IsA(rows, AppendPath) && rows->pathkeys == NIL)
        rows = without_unread_columns(root, castNode(AppendPath, rows), target);
    return &create_projection_path(root, path->parent, rows, target)->path;
}

double pages_read_by(const PlannerInfo *root) {
    check_stack_depth();
    double pages = root->total_table_pages;
    for (const RelOptInfo *relation : std::span(root->simple_rel_array, root->simple_rel_array_size))
        pages += relation != nullptr && relation->subroot != nullptr ? pages_read_by(relation->subroot) : 0;
    return pages;
}

int wanted_workers(const PlannerInfo *root, RelOptInfo *relation, const Path *input) {
    if (input->parallel_workers > 0)
        return input->parallel_workers;
    const int by_size = compute_parallel_worker(relation, pages_read_by(root), -1, engine::most_workers());
    // The planner's own partial path heeds the parallel_workers of partitions.
    return by_size > 0 && relation->partial_pathlist != NIL
               ? std::max(by_size, nth<Path>(relation->partial_pathlist, 0)->parallel_workers)
               : by_size;
}

} // namespace

bool is_field(Node *node) {
    if (IsA(node, FieldSelect))
        return is_field(as_node(castNode(FieldSelect, node)->arg));
    if (!IsA(node, OpExpr))
        return IsA(node, Var);
    const OpExpr *step = castNode(OpExpr, node);
    return (step->opfuncid == F_JSONB_OBJECT_FIELD || step->opfuncid == F_JSONB_OBJECT_FIELD_TEXT) &&
           IsA(lsecond(step->args), Const) && is_field(nth<Node>(step->args, 0));
}

double bytes_to_load(const Path *input) {
    return input->rows * (input->pathtarget->width + 16);
}

InputPaths choose_input(PlannerInfo *root, RelOptInfo *relation, const PathTarget *output,
                        const RowPosition &position) {
    InputPaths input;
    input.serial = input.parallel = cheapest_without_gather(root, relation);
    const bool is_scanned = is_sequential(input.serial);
    if (!is_scanned || !position.follows_scans) {
        input.position = position.keys;
        input.may_come_in_any_order = position.is_total;
    }
    if (input.may_come_in_any_order && !is_scanned) {
        input.serial = relation->cheapest_total_path;
        if (relation->partial_pathlist != NIL)
            input.parallel = nth<Path>(relation->partial_pathlist, 0);
    }

    PathTarget *target = loaded_columns(root, relation, input.serial->pathtarget, output, input.position);
    input.serial = projected(root, input.serial, target);
    input.parallel = projected(root, input.parallel, target);
    if (!root->glob->parallelModeOK || IS_UPPER_REL(relation) ||
        !is_safe_but_for_random_calls(root, input.parallel))
        return input;
    input.workers = std::min(wanted_workers(root, relation, input.parallel), engine::most_workers());
    return input;
}

} // namespace feature_ext::window
