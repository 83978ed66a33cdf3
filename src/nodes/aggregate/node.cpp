// The executor's callbacks for BatchAggregate, and its lines in EXPLAIN.
#include "nodes/aggregate/node.h"

#include "engine/aggregate/entity_rows.h"
#include "engine/aggregate/partial_aggregation.h"
#include "engine/partition/parallel_partitioning.h"
#include "engine/scan/batch_node.h"
#include "engine/scan/plan_scan.h"
#include "nodes/aggregate/node_spec.h"
#include "pg/explain.h"

extern "C" {
#include <executor/executor.h>
#include <utils/ruleutils.h>
}

namespace feature_ext::aggregate {
namespace {

using namespace engine;

struct NodeState {
    BatchNode batches;
    PartialAggregation *aggregation;
    DividedScan *scan;
    // These two are null unless the node partitions its input.
    Partitioner *partitioner;
    ParallelPartitioning *parallel;
    bool is_attached;
};

NodeState *state_of(CustomScanState *node) {
    return reinterpret_cast<NodeState *>(node);
}

Equality equality_of(const SortGroupClause *key, Types input) {
    return Equality::of_operator(input[column_of(key)], key->eqop);
}

Grouping *make_grouping(const CustomScanState *node, const NodeSpec &spec, Types input) {
    auto *grouping = make<Grouping>();
    grouping->output_types =
        *make<Vector<ValueType>>(types_of(node->ss.ss_ScanTupleSlot->tts_tupleDescriptor));
    for (const SortGroupClause *key : each<SortGroupClause>(spec.keys))
        grouping->keys.push_back({column_of(key), equality_of(key, input), key->sortop});
    if (spec.distinct_key != nullptr)
        grouping->entities =
            make<EntityNumbers>(column_of(spec.distinct_key), equality_of(spec.distinct_key, input));

    const List *columns = castNode(CustomScan, node->ss.ps.plan)->custom_scan_tlist;
    for (int column = list_length(columns) - list_length(spec.calls);
         const List *stored : each<List>(spec.calls)) {
        const NodeSpec::Call call = NodeSpec::Call::of(stored);
        Vector<int> arguments;
        for (int number = 0; number < list_length(call.arguments); ++number)
            arguments.push_back(list_nth_int(call.arguments, number));
        grouping->calls.push_back({castNode(Aggref, nth<TargetEntry>(columns, column++)->expr), arguments,
                                   call.filter, call.is_distinct});
    }
    return grouping;
}

EntityLayout layout_for(const NodeSpec &spec, Types input, double expected_rows) {
    auto *entity = make<EntityKey>();
    entity->add(column_of(spec.distinct_key), equality_of(spec.distinct_key, input));
    Bitmapset *coded = nullptr;
    for (const SortGroupClause *key : each<SortGroupClause>(spec.keys))
        coded = bms_add_member(coded, column_of(key));
    // A batch and the groups share the memory that the partitioner leaves, so its rows count twice.
    const size_t bytes_per_row = 2 * input.size() * (sizeof(Datum) + sizeof(bool) + sizeof(Code));
    return {input, static_cast<int>(input.size()), entity, coded, bytes_per_row, expected_rows};
}

void begin(CustomScanState *node, EState *executor, int flags) {
    NodeState *state = state_of(node);
    const auto *plan = castNode(CustomScan, node->ss.ps.plan);
    const NodeSpec spec = NodeSpec::of(plan);
    outerPlanState(node) = BatchNode::init_child(outerPlan(plan), executor, flags);

    auto *child = make<PlanScan>(outerPlanState(node));
    const Types types = child->types();
    BatchSource *rows = state->scan = make<DividedScan>(*child, types.size(), false);
    if (spec.partitions) {
        state->partitioner = make<Partitioner>(layout_for(spec, types, outerPlan(plan)->plan_rows), *rows);
        state->parallel = make<ParallelPartitioning>(spec.divides_input ? state->scan : nullptr,
                                                     *state->partitioner, executor);
        rows = make<EntityRows>(*state->partitioner, types);
    }
    state->batches.source = state->aggregation = make<PartialAggregation>(
        *make_grouping(node, spec, types), *rows, spec.partitions ? 0.25 : 1, executor);
}

void end(CustomScanState *node) {
    state_of(node)->aggregation->close();
    ExecEndNode(outerPlanState(node));
}

void rescan(CustomScanState *node) {
    state_of(node)->aggregation->close();
    state_of(node)->batches.rescan();
}

// The node is parallel-aware if it partitions its input, divides it, or does both.
Size estimate_shared(CustomScanState *node, ParallelContext * /*workers*/) {
    const NodeState *state = state_of(node);
    return state->parallel != nullptr ? state->parallel->estimate() : state->scan->shared_bytes();
}

void initialize_shared(CustomScanState *node, ParallelContext *workers, void *shared) {
    NodeState *state = state_of(node);
    state->is_attached = true;
    if (state->parallel != nullptr)
        state->parallel->initialize(workers, shared);
    else
        state->scan->initialize_shared(shared, workers->nworkers + 1);
}

void reinitialize_shared(CustomScanState *node, ParallelContext *workers, void *shared) {
    rescan(node);
    if (state_of(node)->parallel != nullptr)
        state_of(node)->parallel->reinitialize();
    else
        initialize_shared(node, workers, shared);
}

void attach_worker(CustomScanState *node, shm_toc * /*contents*/, void *shared) {
    NodeState *state = state_of(node);
    state->is_attached = true;
    if (state->parallel != nullptr)
        state->parallel->initialize_worker(shared);
    else
        state->scan->attach(shared);
}

// ShutdownCustomScan, which comes before the shared memory is freed. A serial node must be able to go on,
// since a cursor may fetch more.
void detach(CustomScanState *node) {
    NodeState *state = state_of(node);
    if (!std::exchange(state->is_attached, false))
        return;
    state->aggregation->close();
    if (state->parallel != nullptr)
        state->parallel->shutdown();
    else
        state->scan->detach();
}

void explain(CustomScanState *node, List *ancestors, ExplainState *output) {
    const NodeState *state = state_of(node);
    auto *plan = castNode(CustomScan, node->ss.ps.plan);
    const NodeSpec spec = NodeSpec::of(plan);
    List *context =
        set_deparse_context_plan(output->deparse_cxt, outerPlan(plan), lcons(plan, list_copy(ancestors)));
    const auto text_of = [&](const SortGroupClause *key) {
        const Expr *value = nth<TargetEntry>(outerPlan(plan)->targetlist, column_of(key))->expr;
        return deparse_expression(as_node(value), context, output->verbose, false);
    };
    List *keys = NIL;
    for (const SortGroupClause *key : each<SortGroupClause>(spec.keys))
        keys = lappend(keys, text_of(key));
    if (keys != NIL)
        ExplainPropertyList("Group Key", keys, output);
    if (spec.distinct_key != nullptr)
        ExplainPropertyText(spec.partitions ? "Distinct Key" : "Pregrouped Distinct Key",
                            text_of(spec.distinct_key), output);
    if (!output->analyze)
        return;

    const auto kilobytes = [](size_t bytes) { return static_cast<int64>((bytes + 1023) / 1024); };
    const bool hides_zeros = output->format == EXPLAIN_FORMAT_TEXT;
    const PartialAggregation::Statistics groups = state->aggregation->statistics();
    ExplainPropertyInteger("Group Memory", "kB", kilobytes(groups.peak_memory), output);
    if (groups.flushes > 0 || !hides_zeros)
        ExplainPropertyInteger("Flushes", nullptr, groups.flushes, output);
    if (state->partitioner == nullptr)
        return;
    const EntitySource::Statistics rows = state->partitioner->statistics();
    ExplainPropertyInteger("Row Memory", "kB", kilobytes(rows.peak_memory), output);
    if (rows.peak_disk > 0 || !hides_zeros)
        ExplainPropertyInteger("Disk Usage", "kB", kilobytes(rows.peak_disk), output);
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

} // namespace feature_ext::aggregate
