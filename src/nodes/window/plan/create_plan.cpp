// Turns a chosen path into a CustomScan.
#include "nodes/window/execute/node.h"
#include "nodes/window/node_spec.h"
#include "nodes/window/plan/emit_plan.h"
#include "nodes/window/plan/explain_declined.h"
#include "nodes/window/plan/indexed_input.h"
#include "nodes/window/plan/paths.h"
#include "nodes/window/plan/random_calls.h"
#include "pg/planner.h"

extern "C" {
#include <nodes/makefuncs.h>
#include <optimizer/optimizer.h>
#include <optimizer/tlist.h>
}

namespace feature_ext::window {
namespace {

// Builds the node's custom_scan_tlist, which starts with the child's columns.
class ScanTuple {
public:
    ScanTuple(PlannerInfo *root, const Plan *child) : root_(root) {
        for (const TargetEntry *entry : each<TargetEntry>(child->targetlist))
            add(entry->expr);
    }

    void add(const void *expression) {
        const auto number = static_cast<AttrNumber>(list_length(entries_) + 1);
        entries_ =
            lappend(entries_, makeTargetEntry(copy_node(as_expression(expression)), number, nullptr, false));
    }

    int column_of(const void *expression) const {
        const TargetEntry *entry = tlist_member(as_expression(expression), entries_);
        if (entry == nullptr)
            elog(ERROR, "window key is missing from the input of %s", node_name);
        return entry->resno - 1;
    }

    // Copies the clauses that are not in `except`, and makes them refer to columns.
    List *resolve(const List *clauses, const List *except = NIL) const {
        List *resolved = NIL;
        for (SortGroupClause *clause : each<SortGroupClause>(clauses)) {
            if (has_same_key(except, clause))
                continue;
            SortGroupClause *copy = copy_node(clause);
            copy->tleSortGroupRef = column_of(get_sortgroupclause_expr(clause, root_->processed_tlist)) + 1;
            resolved = lappend(resolved, copy);
        }
        return resolved;
    }

    List *entries() const { return entries_; }

private:
    PlannerInfo *root_;
    List *entries_ = NIL;
};

} // namespace

Plan *plan_feature_window(PlannerInfo *root, RelOptInfo * /*relation*/, CustomPath *path, List *target_list,
                          List * /*clauses*/, List *children) {
    const FeatureWindowPath *chosen = as_feature_window(&path->path);
    const WindowSet &set = *chosen->set;
    note_chosen(root);
    if (set.reads_index)
        note_chosen(root, index_subject);

    ScanTuple tuple(root, nth<Plan>(children, 0));
    NodeSpec spec{tuple.resolve(set.entity_key),
                  NIL,
                  NIL,
                  set.numbers_rows,
                  -1,
                  nth<Path>(path->custom_paths, 0)->parallel_workers == 0,
                  path->path.parallel_aware && statement_may_call_random(root)};
    spec.is_grouped = set.is_grouped;
    if (set.numbers_rows)
        tuple.add(input_position());
    if (set.reads_numbers)
        spec.position_column = tuple.column_of(input_position());
    for (const RowPosition::Key &key : set.position) {
        auto *clause = makeNode(SortGroupClause);
        clause->tleSortGroupRef = tuple.column_of(key.value) + 1;
        clause->sortop = key.sort_operator;
        clause->nulls_first = key.nulls_first;
        spec.position = lappend(spec.position, clause);
    }
    const std::optional<EmitClause> emit = EmitClause::find(set.calls);
    if (emit && emit->has_ticks()) {
        spec.has_ticks = true;
        tuple.add(tick_time_of(root, *emit));
    }
    if (emit && emit->is_snapshot && emit->since != nullptr)
        spec.windows = unused_frames(root, *emit, set.windows);

    // The planner replaces whatever equals a column of the scan tuple by a reference to it. Our copies of the
    // calls get window numbers that the query does not use, so that only their arguments are replaced.
    const Index renumbering = list_length(root->parse->windowClause);
    for (const WindowClause *window : each<WindowClause>(set.windows)) {
        WindowClause *copy = copy_node(window);
        copy->winref += renumbering;
        copy->partitionClause = tuple.resolve(window->partitionClause, set.entity_key);
        copy->orderClause = tuple.resolve(window->orderClause);
        clear_run_conditions(copy);
        spec.windows = lappend(spec.windows, copy);
    }
    for (const WindowFunc *call : each<WindowFunc>(set.calls)) {
        tuple.add(call);
        WindowFunc *copy = copy_node(call);
        copy->winref += renumbering;
        clear_run_conditions(copy);
        spec.calls = lappend(spec.calls, copy);
    }

    auto *scan = makeNode(CustomScan);
    scan->methods = &scan_methods;
    scan->scan.plan.targetlist = target_list;
    scan->scan.plan.qual = set.filter;
    // The child is the outer plan, because Citus does not look for its own scan among custom_plans.
    outerPlan(scan) = nth<Plan>(children, 0);
    scan->custom_scan_tlist = tuple.entries();
    spec.store_in(scan);
    return &scan->scan.plan;
}

} // namespace feature_ext::window
