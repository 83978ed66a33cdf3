// The executor's callbacks for FeatureWindow, and its lines in EXPLAIN.
#include "nodes/window/execute/node.h"

#include "nodes/window/execute/pipeline.h"
#include "nodes/window/plain_calls.h"
#include "pg/explain.h"
#include "pg/seed.h"

extern "C" {
#include <access/parallel.h>
#include <executor/executor.h>
#include <port/atomics.h>
#include <utils/ruleutils.h>
}

namespace feature_ext::window {
namespace {

struct NodeState {
    BatchNode batches;
    Pipeline *pipeline;
    bool may_call_random;
};

NodeState *state_of(CustomScanState *node) {
    return reinterpret_cast<NodeState *>(node);
}

// EXPLAIN prints our columns from custom_scan_tlist, and from version 18 refuses a window function outside
// WindowAgg. The planner needs them there to its very end, and nothing needs them after.
void make_columns_printable(const CustomScan *scan) {
    for (TargetEntry *entry : each<TargetEntry>(scan->custom_scan_tlist)) {
        if (IsA(entry->expr, WindowFunc)) {
            const MemoryScope scope(GetMemoryChunkContext(entry)); // the plan may be cached
            entry->expr = as_expression(with_plain_calls(entry->expr));
        }
    }
}

void begin(CustomScanState *node, EState *executor, int flags) {
    const auto *scan = castNode(CustomScan, node->ss.ps.plan);
    const NodeSpec spec = NodeSpec::of(scan);
    make_columns_printable(scan);

    outerPlanState(node) = BatchNode::init_child(outerPlan(scan), executor, flags);
    NodeState *state = state_of(node);
    state->batches.source = state->pipeline = make<Pipeline>(spec, state->batches, outerPlanState(node));
    state->batches.source_filters = state->pipeline->applies_filter();
    state->may_call_random = spec.may_call_random;
}

void end(CustomScanState *node) {
    state_of(node)->pipeline->close();
    ExecEndNode(outerPlanState(node));
}

void rescan(CustomScanState *node) {
    NodeState *state = state_of(node);
    state->pipeline->close();
    state->batches.rescan();
}

// The shared memory holds the latest time of the events, for EMIT, and then the engine's part.
constexpr size_t engine_offset = MAXALIGN(sizeof(pg_atomic_uint64));

Size estimate_shared(CustomScanState *node, ParallelContext * /*workers*/) {
    return engine_offset + state_of(node)->pipeline->parallel().estimate();
}

void share_latest(CustomScanState *node, void *shared) {
    if (TimelineEvents *events = state_of(node)->pipeline->events())
        events->share_latest(static_cast<pg_atomic_uint64 *>(shared));
}

void prepare_scan(CustomScanState *node, ParallelContext *workers, void *shared) {
    pg_atomic_init_u64(static_cast<pg_atomic_uint64 *>(shared), 0);
    share_latest(node, workers->seg != nullptr ? shared : nullptr);
    // Workers have random generators of their own, which setseed() does not govern, so launch none.
    if (state_of(node)->may_call_random && seed_may_be_set())
        ReinitializeParallelWorkers(workers, 0);
}

void initialize_shared(CustomScanState *node, ParallelContext *workers, void *shared) {
    prepare_scan(node, workers, shared);
    state_of(node)->pipeline->parallel().initialize(workers, static_cast<char *>(shared) + engine_offset);
}

void reinitialize_shared(CustomScanState *node, ParallelContext *workers, void *shared) {
    prepare_scan(node, workers, shared);
    rescan(node);
    state_of(node)->pipeline->parallel().reinitialize();
}

void attach_worker(CustomScanState *node, shm_toc * /*contents*/, void *shared) {
    share_latest(node, shared);
    state_of(node)->pipeline->parallel().initialize_worker(static_cast<char *>(shared) + engine_offset);
}

// ShutdownCustomScan, which comes before the shared memory is freed. A serial node must be able to go on,
// since a cursor may fetch more.
void detach(CustomScanState *node) {
    if (!state_of(node)->pipeline->parallel().is_attached())
        return;
    share_latest(node, nullptr);
    state_of(node)->pipeline->close();
    state_of(node)->batches.rows_taken = state_of(node)->batches.rows;
    state_of(node)->pipeline->parallel().shutdown();
}

void explain(CustomScanState *node, List *ancestors, ExplainState *output) {
    const Pipeline &pipeline = *state_of(node)->pipeline;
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

constexpr CustomExecMethods exec_methods{
    .CustomName = node_name,
    .BeginCustomScan = begin,
    .ExecCustomScan = BatchNode::next_row,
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

const CustomScanMethods scan_methods{node_name, BatchNode::create<NodeState, exec_methods>};

} // namespace feature_ext::window
