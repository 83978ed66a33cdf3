#include "nodes/window/plan/paths.h"

#include "engine/scan/processes.h"
#include "nodes/window/evaluate/batch_function.h"
#include "nodes/window/execute/node.h"
#include "nodes/window/plain_calls.h"
#include "nodes/window/plan/emit_plan.h"
#include "nodes/window/plan/grouped_input.h"
#include "nodes/window/plan/indexed_input.h"
#include "nodes/window/plan/random_calls.h"
#include "pg/planner.h"

extern "C" {
#include <optimizer/clauses.h>
#include <optimizer/cost.h>
#include <optimizer/optimizer.h>
#include <optimizer/pathnode.h>
#include <optimizer/tlist.h>
#include <utils/selfuncs.h>
}

namespace feature_ext::window {
namespace {

const CustomPathMethods path_methods{node_name, plan_feature_window, nullptr};

double rows_out(PlannerInfo *root, const WindowSet &set, double rows_in) {
    // A summary has a result for each process, and more only if they are large.
    if (BatchFunction::has_summary(set.calls))
        return std::min(rows_in, 10.0);
    const std::optional<EmitClause> emit = EmitClause::find(set.calls);
    return emit ? estimate_emitted_rows(root, *emit, rows_in) : rows_in;
}

void estimate_cost(PlannerInfo *root, const WindowSet &set, const Path *input, Path *path) {
    const double speedup = path->parallel_workers > 0 ? engine::parallel_divisor(path->parallel_workers) : 1;
    // A partial input's rows and cost are those of one process already.
    const double share = input->parallel_workers > 0 ? 1 : 1 / speedup;
    const double rows = clamp_row_est(input->rows * share);

    Cost loading = cpu_operator_cost * rows * (list_length(set.entity_key) / 4.0 + (set.is_grouped ? 0 : 1));
    // Setting the node up takes as long as Sort and WindowAgg do for about 30 rows. That is ignored for a
    // costly input, whose rows may be many more than estimated.
    loading += std::max(100 * cpu_tuple_cost - input->total_cost / 200, 0.0);
    const double bytes = bytes_to_load(input) * share;
    if (!set.is_grouped && bytes > static_cast<double>(get_hash_memory_limit()))
        loading += 2 * seq_page_cost * bytes / BLCKSZ;

    // Working by column takes a fraction of what WindowAgg does for the same calls.
    QualCost calls;
    cost_qual_eval(&calls, list_of(with_plain_calls(set.calls)), root);
    const Cost per_row = calls.per_tuple / 4 + cpu_operator_cost * list_length(set.windows) +
                         cpu_tuple_cost / 2 + path->pathtarget->cost.per_tuple;

    path->rows = clamp_row_est(rows_out(root, set, input->rows) * share);
    path->startup_cost = input->total_cost + loading + calls.startup + path->pathtarget->cost.startup;
    path->total_cost = path->startup_cost + per_row * std::max(rows, path->rows);
    inherit_disabled_nodes(path, input);
}

Path *make_path(PlannerInfo *root, RelOptInfo *windows, WindowSet &set, Path *input, PathTarget *target,
                int workers) {
    auto *result = make<FeatureWindowPath>();
    result->set = &set;
    result->custom.custom_paths = list_of(input);
    result->custom.methods = &path_methods;

    Path *path = &result->custom.path;
    path->type = T_CustomPath;
    path->pathtype = T_CustomScan;
    path->parent = windows;
    path->pathtarget = target;
    // The serial node is no safer than WindowAgg: copies of it could order ties differently.
    path->parallel_aware = path->parallel_safe = workers > 0;
    path->parallel_workers = workers;
    estimate_cost(root, set, input, path);
    return path;
}

// The columns that a node passes to the one above it.
PathTarget *target_below_top(PlannerInfo *root, const WindowSet &set, const Path *input) {
    PathTarget *target = copy_pathtarget(input->pathtarget);
    if (set.numbers_rows)
        add_column_to_pathtarget(target, as_expression(input_position()), 0);
    add_new_columns_to_pathtarget(target, set.calls);
    set_pathtarget_cost_width(root, target);
    target->cost = {};
    return target;
}

// Entities are independent, so windows are safe in a worker if their parts are.
bool can_run_in_workers(PlannerInfo *root, const WindowSet &set, double rows, const PathTarget *output) {
    // With a volatile time in EMIT, each process would compute another horizon.
    if (const std::optional<EmitClause> emit = EmitClause::find(set.calls);
        emit && contain_volatile_functions(as_node(emit->call)))
        return false;
    List *key = get_sortgrouplist_exprs(set.entity_key, root->processed_tlist);
    Node *parts = with_plain_calls(without_random_calls(list_of(output->exprs, set.windows, set.filter)));
    // All processes must agree on a frame's offset.
    if (has_random_calls(set.windows) || root->parse->hasTargetSRFs || !is_parallel_safe(root, parts))
        return false;
    return key != NIL && estimate_num_groups(root, key, rows, nullptr, nullptr) > 1;
}

Path *stack_nodes(PlannerInfo *root, RelOptInfo *windows, std::span<WindowSet> sets, Path *input,
                  int workers) {
    Path *path = input;
    for (WindowSet &set : sets) {
        PathTarget *target =
            &set == &sets.back() ? root->upper_targets[UPPERREL_WINDOW] : target_below_top(root, set, path);
        path = make_path(root, windows, set, path, target, workers);
    }
    return path;
}

void add_parallel_paths(PlannerInfo *root, RelOptInfo *windows, std::span<WindowSet> sets, Path *input,
                        double input_rows, int workers) {
    // An outer query puts its own work, such as a filter or an aggregate, below the Gather.
    windows->consider_parallel = true;
    add_partial_path(windows, stack_nodes(root, windows, sets, input, workers));

    double rows = rows_out(root, sets.back(), input_rows);
    Path *gathered = stack_nodes(root, windows, sets, input, workers);
    add_path(windows,
             &create_gather_path(root, windows, gathered, gathered->pathtarget, nullptr, &rows)->path);
}

// Adds the serial path, and parallel ones if they are safe. The paths point into `sets` and `input`, which
// must outlast planning.
void add_paths(PlannerInfo *root, RelOptInfo *windows, std::span<WindowSet> sets, const InputPaths &input) {
    const bool needs_numbers = sets.size() > 1 && !input.may_come_in_any_order;
    for (WindowSet &set : sets) {
        set.position = input.position;
        set.numbers_rows = needs_numbers && &set == &sets.front();
        set.reads_numbers = needs_numbers && !set.numbers_rows;
    }
    if (input.serial != nullptr)
        add_path(windows, stack_nodes(root, windows, sets, input.serial, 0));

    const double rows = input.serial != nullptr ? input.serial->rows : input.parallel->parent->rows;
    const auto is_safe = [&](const WindowSet &set) {
        return can_run_in_workers(root, set, rows, root->upper_targets[UPPERREL_WINDOW]);
    };
    if (input.workers > 0 && std::ranges::all_of(sets, is_safe))
        add_parallel_paths(root, windows, sets, input.parallel, rows, input.workers);
}

void add_indexed_paths(PlannerInfo *root, RelOptInfo *windows, const Vector<WindowSet> &sets,
                       const IndexedInput &indexed) {
    auto &own = *make<Vector<WindowSet>>(sets);
    own.front().reads_index = true;
    own.front().is_grouped = indexed.is_grouped;
    add_paths(root, windows, own, *make<InputPaths>(indexed.input));
}

} // namespace

FeatureWindowPath *as_feature_window(Path *path) {
    const bool is_ours = IsA(path, CustomPath) && castNode(CustomPath, path)->methods == &path_methods;
    return is_ours ? reinterpret_cast<FeatureWindowPath *>(path) : nullptr;
}

const char *add_feature_window_paths(PlannerInfo *root, RelOptInfo *input_relation, RelOptInfo *windows,
                                     const RowPosition &position) {
    auto &sets = *make<Vector<WindowSet>>(divide_windows(root));
    if (const char *reason = why_unsupported(root, sets))
        return reason;

    PathTarget *output = root->upper_targets[UPPERREL_WINDOW];
    const InputPaths &input = *make<InputPaths>(choose_input(root, input_relation, output, position));
    add_paths(root, windows, sets, input);

    if (const std::optional<InputPaths> grouped = choose_grouped_input(root, input_relation, input, sets)) {
        auto &own = *make<Vector<WindowSet>>(sets);
        own.front().is_grouped = true;
        add_paths(root, windows, own, *make<InputPaths>(*grouped));
    }

    if (const auto indexed = choose_indexed_input(root, input_relation, output, position, sets))
        add_indexed_paths(root, windows, sets, *indexed);
    return nullptr;
}

bool add_grouped_paths(PlannerInfo *root, RelOptInfo *input, RelOptInfo *windows) {
    const Vector<WindowSet> sets = divide_windows(root);
    if (sets.size() > 1 || why_unsupported(root, sets) != nullptr)
        return false;
    const auto indexed =
        choose_indexed_input(root, input, root->upper_targets[UPPERREL_WINDOW], {{}, false}, sets);
    if (indexed && indexed->is_grouped)
        add_indexed_paths(root, windows, sets, *indexed);
    return indexed && indexed->is_grouped;
}

} // namespace feature_ext::window
