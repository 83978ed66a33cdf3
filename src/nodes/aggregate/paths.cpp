#include "nodes/aggregate/paths.h"

#include "engine/aggregate/accumulator.h"
#include "engine/scan/processes.h"
#include "index/plan/paths.h"
#include "nodes/aggregate/group_estimate.h"
#include "nodes/aggregate/inputs.h"
#include "nodes/aggregate/node.h"
#include "nodes/aggregate/steps.h"
#include "nodes/window/plan/explain_declined.h"
#include "nodes/window/plan/grouped_input.h"
#include "nodes/window/plan/indexed_input.h"
#include "pg/planner.h"

extern "C" {
#include <optimizer/cost.h>
#include <optimizer/optimizer.h>
#include <optimizer/pathnode.h>
#include <optimizer/prep.h>
#include <optimizer/tlist.h>
}

namespace feature_ext::aggregate {
namespace {

struct BatchAggregatePath {
    CustomPath custom;
    NodeSpec spec;
    bool is_indexed;
};

Plan *create_plan(PlannerInfo *root, RelOptInfo * /*relation*/, CustomPath *path, List *target_list,
                  List * /*clauses*/, List *children) {
    auto *scan = makeNode(CustomScan);
    scan->methods = &scan_methods;
    scan->scan.plan.targetlist = target_list;
    // The child is the outer plan, because Citus does not look for its own scan among custom_plans.
    outerPlan(scan) = nth<Plan>(children, 0);
    scan->custom_scan_tlist = copy_node(make_tlist_from_pathtarget(path->path.pathtarget));
    const auto *ours = reinterpret_cast<BatchAggregatePath *>(path);
    ours->spec.store_in(scan);
    if (ours->is_indexed)
        window::note_chosen(root, window::index_subject);
    return &scan->scan.plan;
}

const CustomPathMethods path_methods{node_name, create_plan, nullptr};

void estimate_cost(const AggregationSteps &steps, const NodeSpec &spec, const InputPath &input, Path *path) {
    // A loop over a column takes a fraction of what Agg does for a key or a call.
    double operations = list_length(spec.keys) / 4.0;
    for (Node *column : each<Node>(steps.partial->exprs)) {
        if (IsA(column, Aggref))
            operations += engine::has_fold_accumulator(castNode(Aggref, column)) ? 0.25 : 1;
    }
    operations += spec.partitions ? 1 : 0;
    const Cost expressions =
        std::max(steps.input->cost.per_tuple - input.path->pathtarget->cost.per_tuple, 0.0);
    // The input's cost includes filling a slot for each row, which batches avoid.
    const Cost per_row = cpu_operator_cost * operations + expressions / 2 - cpu_tuple_cost / 2;
    // Setting up two nodes takes as long as batches save on some hundreds of rows.
    const Cost setup = 500 * cpu_tuple_cost;

    path->startup_cost = std::max(input.cost + per_row * input.rows, input.cost / 2) + setup;
    path->total_cost = path->startup_cost + cpu_tuple_cost * path->rows;
    inherit_disabled_nodes(path, input.path);
}

Path *make_partial_path(PlannerInfo *root, RelOptInfo *groups, const AggregationSteps &steps,
                        const InputPath &input) {
    auto *result = make<BatchAggregatePath>();
    NodeSpec &spec = result->spec = steps.spec;
    spec.divides_input = input.must_be_divided;
    result->is_indexed = input.is_indexed;
    spec.partitions = spec.distinct_key != nullptr && !input.has_distinct_keys_together;
    Path *child = &create_projection_path(root, input.path->parent, input.path, steps.input)->path;
    result->custom.custom_paths = list_of(child);
    result->custom.methods = &path_methods;

    Path *path = &result->custom.path;
    path->type = T_CustomPath;
    path->pathtype = T_CustomScan;
    path->parent = groups;
    path->pathtarget = steps.partial;
    path->parallel_aware = input.workers > 0 && (spec.partitions || spec.divides_input);
    path->parallel_safe = groups->consider_parallel && child->parallel_safe;
    path->parallel_workers = input.workers;
    const double divisor =
        input.has_whole_groups && input.workers > 0 ? engine::parallel_divisor(input.workers) : 1;
    path->rows = clamp_row_est(estimate_groups(root, input.rows * divisor) / divisor);
    estimate_cost(steps, spec, input, path);
    return path;
}

Path *finalize(PlannerInfo *root, RelOptInfo *groups, const AggregationSteps &steps, Path *states,
               double count) {
    AggClauseCosts costs{};
    get_agg_clause_costs(root, AGGSPLIT_FINAL_DESERIAL, &costs);
    List *keys = root->parse->groupClause;
    Path *path = &create_agg_path(root, groups, states, steps.final, keys != NIL ? AGG_HASHED : AGG_PLAIN,
                                  AGGSPLIT_FINAL_DESERIAL, keys, steps.having, &costs, count)
                      ->path;
    // The plan above must not change with our estimate of the groups.
    path->rows = nth<Path>(groups->pathlist, 0)->rows;
    if (steps.spec.distinct_key == nullptr)
        return path;
    // The nodes above look for count(DISTINCT x), but this Agg has count(x). An Append hides the difference:
    // it takes its child's columns by position, and is removed from the finished plan since it has only one
    // child.
    return &create_append_path(root, groups, list_of(path), NIL, NIL, nullptr, 0, false, -1)->path;
}

// Each process has whole groups, so it can also finalize them, and the plan above may go on in parallel.
void add_paths_finalized_in_workers(PlannerInfo *root, RelOptInfo *groups, const AggregationSteps &steps,
                                    Path *states) {
    Path *path = finalize(root, groups, steps, states, states->rows);
    double gathered = path->rows;
    path->rows = clamp_row_est(gathered / engine::parallel_divisor(path->parallel_workers));
    // add_partial_path() frees a path that loses, and Gather must keep its own.
    auto *partial = make<AggPath>(*castNode(AggPath, path));
    add_path(groups, &create_gather_path(root, groups, path, steps.final, nullptr, &gathered)->path);
    add_partial_path(groups, &partial->path);
}

void note_entity(const AggregationSteps &steps, InputPath &input) {
    SortGroupClause *distinct_key = steps.spec.distinct_key;
    const auto has_entity = [&](const List *keys) {
        return window::entity_keys_among(input.path, steps.keys_of(keys)) > 0;
    };
    input.has_distinct_keys_together = distinct_key != nullptr && has_entity(list_of(distinct_key));
    input.has_whole_groups = distinct_key == nullptr && has_entity(steps.spec.keys);
}

// Whether PostgreSQL's plan gives groups as it reads sorted rows. Whatever reads those may stop early.
bool streams(const RelOptInfo *groups) {
    const Path *best = nth<Path>(groups->pathlist, 0);
    return best->pathkeys != NIL && best->startup_cost < best->total_cost / 4;
}

} // namespace

void add_batch_aggregate_paths(PlannerInfo *root, RelOptInfo *input, RelOptInfo *groups, Node *having) {
    Vector<InputPath> inputs = find_inputs(root, input);
    const bool has_index = index::has_event_index(root, input);
    if ((inputs.empty() && !has_index) || streams(groups))
        return;
    const std::optional<AggregationSteps> steps = AggregationSteps::of(root, groups->reltarget, having);
    if (!steps)
        return;
    for (InputPath &rows : inputs)
        note_entity(*steps, rows);
    if (has_index)
        add_indexed_inputs(root, input, *steps, inputs);

    const double count = estimate_groups(root, input->cheapest_total_path->rows);
    for (const InputPath &rows : inputs) {
        Path *states = make_partial_path(root, groups, *steps, rows);
        if (rows.workers > 0 && !states->parallel_safe)
            continue;
        if (rows.workers > 0 && rows.has_whole_groups) {
            add_paths_finalized_in_workers(root, groups, *steps, states);
            continue;
        }
        if (rows.workers > 0) {
            double gathered = states->rows * rows.workers;
            states = &create_gather_path(root, groups, states, steps->partial, nullptr, &gathered)->path;
        }
        add_path(groups, finalize(root, groups, *steps, states, count));
    }
}

} // namespace feature_ext::aggregate
