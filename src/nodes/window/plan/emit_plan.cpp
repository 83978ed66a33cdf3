#include "nodes/window/plan/emit_plan.h"

#include "pg/planner.h"
#include "query/lineage.h"

extern "C" {
#include <nodes/makefuncs.h>
#include <optimizer/optimizer.h>
#include <optimizer/tlist.h>
#include <parser/parsetree.h>
#include <utils/lsyscache.h>
#include <utils/selfuncs.h>
}

namespace feature_ext::window {

double estimate_emitted_rows(PlannerInfo *root, const EmitClause &clause, double input_rows) {
    // A fixed guess, like the planner's for a set-returning function.
    constexpr double ticks_of_entity = 100;
    if (!clause.has_ticks())
        return input_rows;
    List *key = get_sortgrouplist_exprs(clause.window_among(root->parse->windowClause)->partitionClause,
                                        root->processed_tlist);
    const double entities = estimate_num_groups(root, key, input_rows, nullptr, nullptr);
    return (clause.has_events ? input_rows : 0) + entities * (clause.is_snapshot ? 1 : ticks_of_entity);
}

Expr *tick_time_of(PlannerInfo *root, const EmitClause &clause) {
    Node *found = as_node(makeNullConst(clause.call->wintype, -1, InvalidOid));
    any_node(root->processed_tlist, [&](Node *node) {
        const bool matches = is_tick_time(node) && getBaseType(exprType(node)) == clause.call->wintype;
        found = matches ? node : found;
        return matches;
    });
    return as_expression(found);
}

List *unused_frames(PlannerInfo *root, const EmitClause &clause, const List *used) {
    const auto time_of = [](const WindowClause *window) {
        return window->orderClause != NIL ? nth<SortGroupClause>(window->orderClause, 0)->tleSortGroupRef : 0;
    };
    List *frames = NIL;
    for (const WindowClause *window : each<WindowClause>(root->parse->windowClause)) {
        if (list_member_ptr(used, window) ||
            time_of(window) != time_of(clause.window_among(root->parse->windowClause)))
            continue;
        WindowClause *frame = copy_node(window);
        frame->winref = 0;
        frame->partitionClause = frame->orderClause = NIL;
        clear_run_conditions(frame);
        frames = lappend(frames, frame);
    }
    return frames;
}

void drop_emit_test(RelOptInfo *subquery) {
    for (RestrictInfo *test : each<RestrictInfo>(subquery->baserestrictinfo)) {
        if (!IsA(test->clause, NullTest) || castNode(NullTest, test->clause)->nulltesttype != IS_NOT_NULL)
            continue;
        const Node *output = planned_output(subquery, castNode(NullTest, test->clause)->arg);
        const std::optional<EmitClause> clause =
            output != nullptr && IsA(output, WindowFunc) ? EmitClause::find(output) : std::nullopt;
        if (clause && (clause->has_ticks() || clause->since == nullptr)) {
            subquery->baserestrictinfo = list_delete_ptr(subquery->baserestrictinfo, test);
            return;
        }
    }
}

} // namespace feature_ext::window
