#include "nodes/aggregate/indexed_inputs.h"

#include "engine/scan/processes.h"
#include "index/plan/paths.h"
#include "nodes/window/plan/explain_declined.h"
#include "nodes/window/plan/indexed_input.h"

namespace feature_ext::aggregate {
namespace {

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
