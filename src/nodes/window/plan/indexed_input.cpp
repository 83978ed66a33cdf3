#include "nodes/window/plan/indexed_input.h"

#include "index/plan/paths.h"
#include "nodes/window/plan/explain_declined.h"
#include "nodes/window/plan/grouped_input.h"
#include "nodes/window/plan/random_calls.h"
#include "nodes/window/plan/tie_order.h"
#include "nodes/window/timeline/emit_clause.h"
#include "pg/seed.h"

extern "C" {
#include <access/sysattr.h>
#include <nodes/makefuncs.h>
#include <optimizer/optimizer.h>
#include <optimizer/restrictinfo.h>
#include <parser/parsetree.h>
}

namespace feature_ext::window {
namespace {

// The keys of each window whose results depend on the order of the rows that agree in them.
Vector<index::GroupingKeys> ties_that_matter(PlannerInfo *root, std::span<const WindowSet> sets) {
    Vector<index::GroupingKeys> ties;
    for (const WindowSet &set : sets) {
        for (const WindowClause *window : each<WindowClause>(set.windows)) {
            const index::GroupingKeys keys =
                keys_of(root, list_concat_copy(window->partitionClause, window->orderClause));
            const auto is_random = [](Node *key) {
                return IsA(key, FuncExpr) && castNode(FuncExpr, key)->args == NIL && has_random_calls(key);
            };
            const auto depends = [window](const WindowFunc *call) {
                return call->winref == window->winref && depends_on_ties(call, window);
            };
            if (std::ranges::none_of(each<Node>(keys.expressions), is_random) &&
                std::ranges::any_of(each<WindowFunc>(set.calls), depends))
                ties.push_back(keys);
        }
    }
    return ties;
}

// Returns the position as sort keys that settle all ties, in whatever order the rows come, if there are such
// keys.
std::optional<RowPosition> as_columns(PlannerInfo *root, const RelOptInfo *relation, RowPosition position) {
    if (position.keys.empty() && relation->rtekind == RTE_RELATION &&
        !planner_rt_fetch(relation->relid, root)->inh) {
        Var *ctid = makeVar(static_cast<int>(relation->relid), SelfItemPointerAttributeNumber, TIDOID, -1,
                            InvalidOid, 0);
        position = {{RowPosition::Key::ascending(as_node(ctid))}};
    }
    position.follows_scans = false;
    return position.is_total && !position.keys.empty() ? std::optional(position) : std::nullopt;
}

} // namespace

std::optional<IndexedInput> choose_indexed_input(PlannerInfo *root, RelOptInfo *relation,
                                                 const PathTarget *output, const RowPosition &position,
                                                 std::span<const WindowSet> sets) {
    if (!index::has_event_index(root, relation))
        return std::nullopt;
    if (seed_may_be_set() && statement_may_call_random(root)) {
        note_declined(root, "the random numbers of a seed would go to other rows", index_subject);
        return std::nullopt;
    }

    // First ask for an index whose own order breaks ties correctly. Failing that, read the position as
    // columns.
    InputPaths input = choose_input(root, relation, output, {{}, false});
    index::ScanRequest request{input.serial->pathtarget, keys_of(root, sets.front().entity_key),
                               ties_that_matter(root, sets)};
    index::ScanPath scan{.reason = "the order of the rows that tie is not that of the table",
                         .lacks_tie_order = true};
    if (position.follows_scans || request.ordered_ties.empty())
        scan = index::make_scan_path(root, relation, request);
    if (const std::optional<RowPosition> columns = as_columns(root, relation, position);
        scan.lacks_tie_order && columns) {
        const int workers = input.workers;
        input = choose_input(root, relation, output, *columns);
        input.workers = workers;
        request = {input.serial->pathtarget, request.entity};
        scan = index::make_scan_path(root, relation, request);
    }
    if (scan.path != nullptr || scan.reason != nullptr)
        note_declined(root, scan.path != nullptr ? "another plan is estimated to be cheaper" : scan.reason,
                      index_subject);
    if (scan.path == nullptr)
        return std::nullopt;

    input.serial = input.parallel = scan.path;
    input.workers = scan.may_run_in_workers ? input.workers : 0;
    // EMIT reads grouped rows twice, first for the latest time.
    const bool may_differ =
        EmitClause::find(sets.front().calls) &&
        (!index::is_scan_path(scan.path) ||
         contain_volatile_functions(as_node(list_of(relation->baserestrictinfo, request.target->exprs))));
    return IndexedInput{input, scan.is_grouped && !may_differ};
}

} // namespace feature_ext::window
