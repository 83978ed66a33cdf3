#include "nodes/window/hooks.h"

#include "engine/expression/expression.h"
#include "engine/scan/processes.h"
#include "index/plan/paths.h"
#include "nodes/window/execute/node.h"
#include "nodes/window/plan/emit_plan.h"
#include "nodes/window/plan/explain_declined.h"
#include "nodes/window/plan/no_harm.h"
#include "nodes/window/plan/paths.h"
#include "nodes/window/plan/tie_order.h"
#include "pg/extension.h"
#include "pg/seed.h"
#include "query/declared_position.h"

extern "C" {
#include <utils/guc.h>
}

namespace feature_ext::window {
namespace {

bool enabled = true;
bool forced = false;

} // namespace

void initialize() {
    DefineCustomBoolVariable("feature_ext.enable_feature_window",
                             "Enables the planner's use of FeatureWindow plans.", nullptr, &enabled, true,
                             PGC_USERSET, GUC_EXPLAIN, nullptr, nullptr, nullptr);
    DefineCustomBoolVariable("feature_ext.force_feature_window",
                             "Forces the use of FeatureWindow wherever it is enabled and can run.", nullptr,
                             &forced, false, PGC_USERSET, GUC_EXPLAIN, nullptr, nullptr, nullptr);
    engine::define_process_limit();
    engine::define_expression_setting();
    RegisterCustomScanMethods(&scan_methods);
    watch_seed();
}

PlannedStmt *plan_with_ordered_ties(const PlannerCall &call, NextPlanner next) {
    order_ties(call.query, (call.cursor_options & cursor_orders_ties) != 0, enabled);
    return next({call.query, call.text, call.cursor_options & ~cursor_orders_ties, call.parameters});
}

void offer_paths(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output) {
    const std::optional<RowPosition> position = take_declared_position(root);
    const bool is_required = requires_feature_window(root);
    // A preloaded library is in every database, but should change only those that asked for it.
    if (!is_required && !position && (!enabled || !has_extension()))
        return;
    // A declared position is an extra ORDER BY key, so WindowAgg would no longer treat rows that tie as
    // peers.
    const bool is_forced = is_required || position || forced;
    List *plain_paths = output->pathlist;
    if (is_forced)
        output->pathlist = NIL;
    const char *reason = is_forced ? nullptr : reason_to_keep_plan(root, input, output);
    if (reason == nullptr)
        reason = add_feature_window_paths(root, input, output, position.value_or(RowPosition{{}, false}));
    else if (index::has_event_index(root, input) &&
             reason_to_keep_plan(root, input, output, true) == nullptr &&
             add_grouped_paths(root, input, output))
        reason = nullptr;
    if (reason != nullptr)
        output->pathlist = plain_paths;
    if (is_required && reason != nullptr)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("a frame of this query needs %s, but %s", node_name, reason),
                errhint("Move the other windows to a subquery."));
    note_declined(root, reason != nullptr ? reason : "another plan is estimated to be cheaper");
}

void finish_subquery(PlannerInfo *root, RelOptInfo *relation, RangeTblEntry *entry) {
    if (entry->rtekind == RTE_SUBQUERY && relation->subroot != nullptr) {
        forget_taken_columns(entry, relation->subroot);
        drop_emit_test(relation);
        share_outer_filter(root, relation);
    }
}

} // namespace feature_ext::window
