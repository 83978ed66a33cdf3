#include "nodes/window/plan/paths.h"

#include "engine/scan/processes.h"
#include "nodes/window/evaluate/batch_function.h"
#include "nodes/window/execute/node.h"
#include "nodes/window/plain_calls.h"
#include "nodes/window/plan/draws.h"
#include "nodes/window/plan/emit_plan.h"
#include "nodes/window/plan/grouped_input.h"
#include "nodes/window/plan/indexed_input.h"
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

double rows_out(PlannerInfo *root, const Level &level, double rows_in) {
    // A summary has a result for each process, and more only if they are large.
    if (BatchFunction::has_summary(level.calls))
        return std::min(rows_in, 10.0);
    const std::optional<EmitClause> emit = EmitClause::find(level.calls);
    return emit ? estimate_emitted_rows(root, *emit, rows_in) : rows_in;
}

void estimate_cost(PlannerInfo *root, const Level &level, const Path *input, Path *path) {
    const double speedup = path->parallel_workers > 0 ? engine::parallel_divisor(path->parallel_workers) : 1;
    // A partial input's rows and cost are those of one process already.
    const double share = input->parallel_workers > 0 ? 1 : 1 / speedup;
    const double rows = clamp_row_est(input->rows * share);

    Cost loading =
        cpu_operator_cost * rows * (list_length(level.entity_key) / 4.0 + (level.is_grouped ? 0 : 1));
    // Setting the node up takes as long as Sort and WindowAgg do for about 30 rows. That is ignored for a
    // costly input, whose rows may be many more than estimated.
    loading += std::max(100 * cpu_tuple_cost - input->total_cost / 200, 0.0);
    const double bytes = bytes_to_load(input) * share;
    if (!level.is_grouped && bytes > static_cast<double>(get_hash_memory_limit()))
        loading += 2 * seq_page_cost * bytes / BLCKSZ;

    // Working by column takes a fraction of what WindowAgg does for the same calls.
    QualCost calls;
    cost_qual_eval(&calls, list_of(with_plain_calls(level.calls)), root);
    const Cost per_row = calls.per_tuple / 4 + cpu_operator_cost * list_length(level.windows) +
                         cpu_tuple_cost / 2 + path->pathtarget->cost.per_tuple;

    path->rows = clamp_row_est(rows_out(root, level, input->rows) * share);
    path->startup_cost = input->total_cost + loading + calls.startup + path->pathtarget->cost.startup;
    path->total_cost = path->startup_cost + per_row * std::max(rows, path->rows);
    inherit_disabled_nodes(path, input);
}

Path *make_path(PlannerInfo *root, RelOptInfo *windows, Level &level, Path *input, PathTarget *target,
                int workers) {
    auto *result = make<FeatureWindowPath>();
    result->level = &level;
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
    estimate_cost(root, level, input, path);
    return path;
}

// The columns that a node passes to the one above it.
PathTarget *target_below_top(PlannerInfo *root, const Level &level, const Path *input) {
    PathTarget *target = copy_pathtarget(input->pathtarget);
    if (level.numbers_rows)
        add_column_to_pathtarget(target, as_expression(input_position()), 0);
    add_new_columns_to_pathtarget(target, level.calls);
    set_pathtarget_cost_width(root, target);
    target->cost = {};
    return target;
}

// Entities are independent, so windows are safe in a worker if their parts are.
bool can_run_in_workers(PlannerInfo *root, const Level &level, double rows, const PathTarget *output) {
    // With a volatile time in EMIT, each process would compute another horizon.
    if (const std::optional<EmitClause> emit = EmitClause::find(level.calls);
        emit && contain_volatile_functions(as_node(emit->call)))
        return false;
    List *key = get_sortgrouplist_exprs(level.entity_key, root->processed_tlist);
    Node *parts = with_plain_calls(without_draws(list_of(output->exprs, level.windows, level.filter)));
    // All processes must agree on a frame's offset.
    if (has_draws(level.windows) || root->parse->hasTargetSRFs || !is_parallel_safe(root, parts))
        return false;
    return key != NIL && estimate_num_groups(root, key, rows, nullptr, nullptr) > 1;
}

Path *stack_levels(PlannerInfo *root, RelOptInfo *windows, std::span<Level> levels, Path *input,
                   int workers) {
    Path *path = input;
    for (Level &level : levels) {
        PathTarget *target = &level == &levels.back() ? root->upper_targets[UPPERREL_WINDOW]
                                                      : target_below_top(root, level, path);
        path = make_path(root, windows, level, path, target, workers);
    }
    return path;
}

void add_parallel_paths(PlannerInfo *root, RelOptInfo *windows, std::span<Level> levels, Path *input,
                        double input_rows, int workers) {
    // An outer query puts its own work, such as a filter or an aggregate, below the Gather.
    windows->consider_parallel = true;
    add_partial_path(windows, stack_levels(root, windows, levels, input, workers));

    double rows = rows_out(root, levels.back(), input_rows);
    Path *gathered = stack_levels(root, windows, levels, input, workers);
    add_path(windows,
             &create_gather_path(root, windows, gathered, gathered->pathtarget, nullptr, &rows)->path);
}

// Adds the serial path, and parallel ones if they are safe. The paths point into `sets` and `input`, which
// must outlast planning.
void add_paths(PlannerInfo *root, RelOptInfo *windows, std::span<Level> levels, const Input &input) {
    const bool needs_numbers = levels.size() > 1 && !input.may_come_in_any_order;
    for (Level &level : levels) {
        level.position = input.position;
        level.numbers_rows = needs_numbers && &level == &levels.front();
        level.reads_numbers = needs_numbers && !level.numbers_rows;
    }
    if (input.serial != nullptr)
        add_path(windows, stack_levels(root, windows, levels, input.serial, 0));

    const double rows = input.serial != nullptr ? input.serial->rows : input.parallel->parent->rows;
    const auto is_safe = [&](const Level &level) {
        return can_run_in_workers(root, level, rows, root->upper_targets[UPPERREL_WINDOW]);
    };
    if (input.workers > 0 && std::ranges::all_of(levels, is_safe))
        add_parallel_paths(root, windows, levels, input.parallel, rows, input.workers);
}

void add_indexed_paths(PlannerInfo *root, RelOptInfo *windows, const Vector<Level> &levels,
                       const IndexedInput &indexed) {
    auto &own = *make<Vector<Level>>(levels);
    own.front().reads_index = true;
    own.front().is_grouped = indexed.is_grouped;
    add_paths(root, windows, own, *make<Input>(indexed.input));
}

} // namespace

FeatureWindowPath *as_feature_window(Path *path) {
    const bool is_ours = IsA(path, CustomPath) && castNode(CustomPath, path)->methods == &path_methods;
    return is_ours ? reinterpret_cast<FeatureWindowPath *>(path) : nullptr;
}

const char *add_feature_window_paths(PlannerInfo *root, RelOptInfo *input_relation, RelOptInfo *windows,
                                     const RowPosition &position) {
    auto &levels = *make<Vector<Level>>(divide_windows(root));
    if (const char *reason = obstacle(root, levels))
        return reason;

    PathTarget *output = root->upper_targets[UPPERREL_WINDOW];
    const Input &input = *make<Input>(choose_input(root, input_relation, output, position));
    add_paths(root, windows, levels, input);

    if (const std::optional<Input> grouped = choose_grouped_input(root, input_relation, input, levels)) {
        auto &own = *make<Vector<Level>>(levels);
        own.front().is_grouped = true;
        add_paths(root, windows, own, *make<Input>(*grouped));
    }

    if (const auto indexed = choose_indexed_input(root, input_relation, output, position, levels))
        add_indexed_paths(root, windows, levels, *indexed);
    return nullptr;
}

bool add_grouped_paths(PlannerInfo *root, RelOptInfo *input, RelOptInfo *windows) {
    const Vector<Level> levels = divide_windows(root);
    if (levels.size() > 1 || obstacle(root, levels) != nullptr)
        return false;
    const auto indexed =
        choose_indexed_input(root, input, root->upper_targets[UPPERREL_WINDOW], {{}, false}, levels);
    if (indexed && indexed->is_grouped)
        add_indexed_paths(root, windows, levels, *indexed);
    return indexed && indexed->is_grouped;
}

} // namespace feature_ext::window
