// The executor's callbacks.
//
// In a parallel plan the entities are divided into shares by hash. A process claims a share, reads the whole
// input and keeps that share's rows; so each entity is in one process, with its rows in input order.
#include "window/execute/node.h"

#include "pg/seed.h"
#include "window/execute/explain.h"
#include "window/execute/pipeline.h"
#include "window/plain_calls.h"

extern "C" {
#include <access/parallel.h>
#include <executor/executor.h>
#include <port/atomics.h>
}

namespace feature_ext::window {
namespace {

struct NodeState {
    CustomScanState base;
    Pipeline *pipeline;
    uint32 shares;
    bool draws;
    bool has_claimed;
    bool is_loaded;
    pg_atomic_uint32 *next_share; // null unless the plan really runs in parallel
    ParallelContext *workers;     // in the leader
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

    const int one_pass = flags & ~(EXEC_FLAG_REWIND | EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK);
    outerPlanState(node) = ExecInitNode(outerPlan(scan), executor, one_pass);
    state_of(node)->pipeline = make<Pipeline>(spec, &node->ss, outerPlanState(node));
    state_of(node)->shares = spec.shares;
    state_of(node)->draws = spec.draws;
}

// An empty range once none are left.
Shares claim_shares(NodeState *state) {
    const bool is_first = !std::exchange(state->has_claimed, true);
    if (state->next_share == nullptr)
        return {0, is_first ? 1U : 0U, 1};
    // The leader stands in for workers that could not be started, without reading the input again for each.
    int wanted = 1;
    if (is_first && state->workers != nullptr)
        wanted = std::max(static_cast<int>(state->shares) - state->workers->nworkers_launched, 1);
    const uint32 first = std::min(pg_atomic_fetch_add_u32(state->next_share, wanted), state->shares);
    return {first, std::min(first + wanted, state->shares), state->shares};
}

TupleTableSlot *next_row(CustomScanState *node) {
    NodeState *state = state_of(node);
    for (;;) {
        if (TupleTableSlot *row = state->is_loaded ? state->pipeline->next() : nullptr)
            return row;
        const Shares shares = claim_shares(state);
        state->is_loaded = shares.first < shares.end;
        if (!state->is_loaded) {
            state->pipeline->reset();
            return nullptr;
        }
        state->pipeline->load(shares);
    }
}

void end(CustomScanState *node) {
    state_of(node)->pipeline->reset();
    ExecEndNode(outerPlanState(node));
}

void rescan(CustomScanState *node) {
    NodeState *state = state_of(node);
    state->pipeline->reset();
    state->has_claimed = state->is_loaded = false;
}

Size estimate_shared(CustomScanState * /*node*/, ParallelContext * /*workers*/) {
    return sizeof(pg_atomic_uint32);
}

void attach_worker(CustomScanState *node, shm_toc * /*contents*/, void *shared) {
    state_of(node)->next_share = static_cast<pg_atomic_uint32 *>(shared);
}

void initialize_shared(CustomScanState *node, ParallelContext *workers, void *shared) {
    attach_worker(node, nullptr, shared);
    state_of(node)->workers = workers;
    pg_atomic_init_u32(state_of(node)->next_share, 0);
    if (state_of(node)->draws && seed_may_be_set())
        ReinitializeParallelWorkers(workers, 0);
}

// The shared memory is about to go.
void detach(CustomScanState *node) {
    NodeState *state = state_of(node);
    state->next_share = nullptr;
    state->workers = nullptr;
}

void explain(CustomScanState *node, List *ancestors, ExplainState *output) {
    explain_node(node, *state_of(node)->pipeline, ancestors, output);
}

constexpr CustomExecMethods exec_methods{
    .CustomName = node_name,
    .BeginCustomScan = begin,
    .ExecCustomScan = next_row,
    .EndCustomScan = end,
    .ReScanCustomScan = rescan,
    .MarkPosCustomScan = nullptr,
    .RestrPosCustomScan = nullptr,
    .EstimateDSMCustomScan = estimate_shared,
    .InitializeDSMCustomScan = initialize_shared,
    .ReInitializeDSMCustomScan = initialize_shared,
    .InitializeWorkerCustomScan = attach_worker,
    .ShutdownCustomScan = detach,
    .ExplainCustomScan = explain,
};

Node *create_state(CustomScan * /*scan*/) {
    auto *state = make<NodeState>();
    NodeSetTag(state, T_CustomScanState);
    state->base.methods = &exec_methods;
    return as_node(state);
}

} // namespace

const CustomScanMethods scan_methods{node_name, create_state};

} // namespace feature_ext::window
