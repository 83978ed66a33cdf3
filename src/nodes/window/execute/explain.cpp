#include "nodes/window/execute/explain.h"

extern "C" {
#include <utils/ruleutils.h>
}

namespace feature_ext::window {

void explain_node(CustomScanState *node, const Pipeline &pipeline, List *ancestors, ExplainState *output) {
    auto *scan = castNode(CustomScan, node->ss.ps.plan);
    const NodeSpec spec = NodeSpec::of(scan);
    List *context = set_deparse_context_plan(output->deparse_cxt, &scan->scan.plan, ancestors);
    List *key = NIL;
    for (const SortGroupClause *clause : each<SortGroupClause>(spec.entity_key)) {
        const Expr *expression = nth<TargetEntry>(scan->custom_scan_tlist, column_of(clause))->expr;
        key = lappend(key, deparse_expression(as_node(expression), context, output->verbose, false));
    }
    if (key != NIL)
        ExplainPropertyList("Entity Key", key, output);
    const TimelineEvents *events = pipeline.events();
    if (events != nullptr)
        ExplainPropertyText("Emit", events->clause().text, output);
    ExplainPropertyInteger("Functions", nullptr, list_length(spec.calls) - (events != nullptr ? 1 : 0),
                           output);
    ExplainPropertyInteger("Orders", nullptr, static_cast<int64>(pipeline.orders()), output);
    if (output->verbose)
        ExplainPropertyText("Reads", pipeline.reads_pages() ? "heap pages" : "child plan", output);
    if (!output->analyze)
        return;

    const EntitySource::Statistics used = pipeline.statistics();
    const auto kilobytes = [](size_t bytes) { return static_cast<int64>((bytes + 1023) / 1024); };
    ExplainPropertyInteger("Row Memory", "kB", kilobytes(used.peak_memory), output);
    if (used.peak_disk == 0 && output->format == EXPLAIN_FORMAT_TEXT)
        return;
    ExplainPropertyInteger("Disk Usage", "kB", kilobytes(used.peak_disk), output);
    ExplainPropertyInteger("Spilled Runs", nullptr, used.spilled_runs, output);
    ExplainPropertyInteger("Paged Entities", nullptr, used.paged_entities, output);
}

} // namespace feature_ext::window
