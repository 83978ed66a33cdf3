#include "nodes/asof/execute/node.h"

#include "engine/scan/batch_node.h"
#include "nodes/asof/execute/joiner.h"
#include "pg/explain.h"

extern "C" {
#include <utils/ruleutils.h>
}

namespace feature_ext::join {
namespace {

enum { left_child, right_child };

engine::BatchNode *state_of(CustomScanState *node) {
    return reinterpret_cast<engine::BatchNode *>(node);
}

Joiner *joiner_of(CustomScanState *node) {
    return static_cast<Joiner *>(state_of(node)->source);
}

void begin(CustomScanState *node, EState *executor, int flags) {
    const auto *scan = castNode(CustomScan, node->ss.ps.plan);
    for (Plan *child : each<Plan>(scan->custom_plans))
        node->custom_ps = lappend(node->custom_ps, engine::BatchNode::init_child(child, executor, flags));
    state_of(node)->source = make<Joiner>(&node->ss, nth<PlanState>(node->custom_ps, left_child),
                                          nth<PlanState>(node->custom_ps, right_child));
}

void end(CustomScanState *node) {
    joiner_of(node)->close();
    std::ranges::for_each(each<PlanState>(node->custom_ps), ExecEndNode);
}

void rescan(CustomScanState *node) {
    for (PlanState *child : each<PlanState>(node->ss.ps.chgParam != nullptr ? node->custom_ps : NIL))
        UpdateChangedParamSet(child, node->ss.ps.chgParam);
    state_of(node)->rescan();
    joiner_of(node)->close();
    if (nth<PlanState>(node->custom_ps, right_child)->chgParam != nullptr)
        joiner_of(node)->drop_table();
}

Size estimate_shared(CustomScanState *node, ParallelContext * /*workers*/) {
    return joiner_of(node)->shared_bytes();
}

void initialize_shared(CustomScanState *node, ParallelContext *workers, void *shared) {
    joiner_of(node)->initialize_shared(workers, shared);
}

void reinitialize_shared(CustomScanState *node, ParallelContext *workers, void *shared) {
    joiner_of(node)->reinitialize_shared(workers, shared);
}

void attach_worker(CustomScanState *node, shm_toc * /*contents*/, void *shared) {
    joiner_of(node)->attach(shared);
}

void detach(CustomScanState *node) {
    joiner_of(node)->detach();
}

void explain_method(const NodeSpec &spec, const Joiner::Statistics &used, ExplainState *output) {
    const auto show_bytes = [output](const char *label, size_t bytes) {
        ExplainPropertyInteger(label, "kB", static_cast<int64>((bytes + 1023) / 1024), output);
    };
    if (spec.merges || output->analyze)
        ExplainPropertyText("Method", spec.merges || used.merge ? "merge" : "hash", output);
    if (spec.is_self_join())
        ExplainPropertyText("Reads", "one scan for both sides", output);
    if (!output->analyze)
        return;
    if (!spec.merges)
        show_bytes("Hash Memory", used.table_bytes);
    if (!used.merge)
        return;
    show_bytes("Row Memory", used.merge->peak_memory);
    if (used.merge->peak_disk > 0 || output->format != EXPLAIN_FORMAT_TEXT)
        show_bytes("Disk Usage", used.merge->peak_disk);
}

void explain(CustomScanState *node, List *ancestors, ExplainState *output) {
    auto *scan = castNode(CustomScan, node->ss.ps.plan);
    const NodeSpec spec = NodeSpec::of(scan);
    List *context = set_deparse_context_plan(output->deparse_cxt, &scan->scan.plan, ancestors);
    const auto show = [&](const char *label, const Vector<ColumnPair> &columns) {
        List *names = NIL;
        for (const ColumnPair &pair : columns) {
            const Expr *column = nth<TargetEntry>(scan->custom_scan_tlist, pair.left)->expr;
            names = lappend(names, deparse_expression(as_node(column), context, true, false));
        }
        if (names != NIL)
            ExplainPropertyList(label, names, output);
    };
    ExplainPropertyText("Join Type", spec.keeps_unmatched ? "Left" : "Inner", output);
    show("Key", spec.keys);
    show("Bound", spec.bound.columns);
    show("Stop", spec.stop.columns);
    if (spec.residual != NIL)
        ExplainPropertyText(
            "Join Filter",
            deparse_expression(as_node(make_ands_explicit(spec.residual)), context, true, false), output);
    explain_method(spec, joiner_of(node)->statistics(), output);
}

constexpr CustomExecMethods exec_methods{
    .CustomName = node_name,
    .BeginCustomScan = begin,
    .ExecCustomScan = engine::BatchNode::next_row,
    .EndCustomScan = end,
    .ReScanCustomScan = rescan,
    .MarkPosCustomScan = nullptr,
    .RestrPosCustomScan = nullptr,
    .EstimateDSMCustomScan = estimate_shared,
    .InitializeDSMCustomScan = initialize_shared,
    .ReInitializeDSMCustomScan = reinitialize_shared,
    .InitializeWorkerCustomScan = attach_worker,
    .ShutdownCustomScan = detach,
    .ExplainCustomScan = explain,
};

} // namespace

const CustomScanMethods scan_methods{node_name, engine::BatchNode::create<engine::BatchNode, exec_methods>};

} // namespace feature_ext::join
