#include "nodes/aggregate/inputs.h"

#include "engine/scan/processes.h"
#include "index/plan/paths.h"
#include "nodes/aggregate/hooks.h"
#include "nodes/asof/execute/node.h"
#include "nodes/window/plan/explain_declined.h"
#include "nodes/window/plan/grouped_input.h"
#include "nodes/window/plan/indexed_input.h"
#include "nodes/window/plan/paths.h"

extern "C" {
#include <optimizer/optimizer.h>
}

namespace feature_ext::aggregate {
namespace {

// Whether PlanScan takes the path's rows from nodes for which `is_source` holds, without slots.
template <typename Test>
bool comes_from(Path *path, const Test &is_source) {
    check_stack_depth();
    path = window::below_projections(path);
    if (IsA(path, SubqueryScanPath))
        return comes_from(castNode(SubqueryScanPath, path)->subpath, is_source);
    if (!IsA(path, AppendPath))
        return is_source(path);
    const auto parts = each<Path>(castNode(AppendPath, path)->subpaths);
    return !path->parallel_aware && !parts.empty() &&
           std::ranges::all_of(parts, [&](Path *part) { return comes_from(part, is_source); });
}

bool is_our_node(Path *path) {
    return window::as_feature_window(path) != nullptr ||
           (IsA(path, CustomPath) &&
            strcmp(castNode(CustomPath, path)->methods->CustomName, join::node_name) == 0);
}

bool is_sequential_scan(const Path *path) {
    return path->pathtype == T_SeqScan;
}

bool reads_data_view(const PlannerInfo *root, const RelOptInfo *relation) {
    return IS_SIMPLE_REL(relation) &&
           std::ranges::any_of(each<RangeTblEntry>(root->parse->rtable), [](const RangeTblEntry *entry) {
               return entry->rtekind == RTE_SUBQUERY && strcmp(entry->eref->aliasname, batch_scan_alias) == 0;
           });
}

// The lists are sorted by cost.
template <typename Test>
Path *cheapest(const List *paths, const Test &test) {
    const auto all = each<Path>(paths);
    const auto found =
        std::ranges::find_if(all, [&](Path *path) { return path->param_info == nullptr && test(path); });
    return found != all.end() ? *found : nullptr;
}

InputPath as_planned(Path *path) {
    return {path, path->parallel_workers, false, path->rows, path->total_cost};
}

Vector<InputPath> scans_of_data_view(const RelOptInfo *relation) {
    Path *serial = cheapest(relation->pathlist, [](const Path *path) { return path->parallel_safe; });
    Vector<InputPath> inputs{as_planned(serial != nullptr ? serial : relation->cheapest_total_path)};
    if (serial == nullptr || relation->partial_pathlist == NIL)
        return inputs;

    // The engine reads pages faster than a Parallel Seq Scan, but the planner's figures for that will do.
    InputPath parallel = as_planned(nth<Path>(relation->partial_pathlist, 0));
    parallel.workers = workers_for(relation);
    if (comes_from(serial, is_sequential_scan)) {
        parallel.path = serial;
        parallel.must_be_divided = true;
    }
    if (parallel.workers > 0)
        inputs.push_back(parallel);
    return inputs;
}

// Prefers an index whose entity is the distinct key, then one whose entity is all of the keys or one of them.
index::ScanPath choose_scan(PlannerInfo *root, RelOptInfo *relation, const AggregationSteps &steps) {
    Vector<List *> entities{steps.spec.distinct_key != nullptr ? list_of(steps.spec.distinct_key)
                                                               : steps.spec.keys};
    if (steps.spec.distinct_key == nullptr && list_length(steps.spec.keys) > 1) {
        for (SortGroupClause *key : each<SortGroupClause>(steps.spec.keys))
            entities.push_back(list_of(key));
    }
    index::ScanPath scan;
    for (const List *entity : entities) {
        scan = index::make_scan_path(root, relation, {steps.input, steps.keys_of(entity)});
        if (scan.path == nullptr || scan.is_grouped)
            break;
    }
    return scan;
}

} // namespace

int workers_for(const RelOptInfo *relation) {
    return relation->partial_pathlist == NIL
               ? 0
               : std::min(nth<Path>(relation->partial_pathlist, 0)->parallel_workers, engine::most_workers());
}

Vector<InputPath> find_inputs(PlannerInfo *root, const RelOptInfo *relation) {
    Vector<InputPath> inputs;
    for (const List *paths : {relation->pathlist, relation->partial_pathlist}) {
        if (Path *ours = cheapest(paths, [](Path *path) { return comes_from(path, is_our_node); }))
            inputs.push_back(as_planned(ours));
    }
    return inputs.empty() && reads_data_view(root, relation) ? scans_of_data_view(relation) : inputs;
}

void add_indexed_inputs(PlannerInfo *root, RelOptInfo *relation, const AggregationSteps &steps,
                        Vector<InputPath> &inputs) {
    const index::ScanPath scan = choose_scan(root, relation, steps);
    if (scan.path != nullptr || scan.reason != nullptr)
        window::note_declined(root,
                              scan.path != nullptr ? "another plan is estimated to be cheaper" : scan.reason,
                              window::index_subject);
    if (scan.path == nullptr)
        return;

    InputPath input{scan.path, 0, false, scan.path->rows, scan.path->total_cost};
    input.is_indexed = true;
    input.has_distinct_keys_together = scan.is_grouped && steps.spec.distinct_key != nullptr;
    input.has_whole_groups = scan.is_grouped && steps.spec.distinct_key == nullptr && steps.spec.keys != NIL;
    inputs.push_back(input);

    input.workers = scan.may_run_in_workers ? workers_for(relation) : 0;
    if (input.workers == 0)
        return;
    const double divisor = engine::parallel_divisor(input.workers);
    input.must_be_divided = true;
    input.rows /= divisor;
    input.cost = scan.path->startup_cost + (input.cost - scan.path->startup_cost) / divisor;
    inputs.push_back(input);
}

} // namespace feature_ext::aggregate
