#include "engine/scan/plan_scan.h"

#include "engine/expression/projection.h"
#include "engine/scan/batch_node.h"
#include "engine/scan/concatenation.h"
#include "engine/scan/heap_scan.h"
#include "pg/expressions.h"

extern "C" {
#include <access/tableam.h>
#include <executor/execPartition.h>
#include <optimizer/optimizer.h>
}

namespace feature_ext::engine {
namespace {

// Keeps the SeqScans in a plan from synchronizing with other scans, which would make them start in mid-table
// and so change the order of the rows. A scan that has been begun keeps its options, also in a rescan.
bool begin_scans_at_first_page(Node *state, void *context) {
    auto *node = reinterpret_cast<PlanState *>(state);
    if (node == nullptr || BatchNode::of(node) != nullptr)
        return false;
    if (IsA(node, SeqScanState) && !node->plan->parallel_aware) {
        ScanState &scan = castNode(SeqScanState, node)->ss;
        if (scan.ss_currentScanDesc == nullptr)
            scan.ss_currentScanDesc = table_beginscan_strat(scan.ss_currentRelation, node->state->es_snapshot,
                                                            0, nullptr, true, /* allow_sync */ false);
    }
    return planstate_tree_walker(node, tree_callback(begin_scans_at_first_page), context);
}

// Runs any node, a row at a time.
class SlotScan final : public BatchSource {
public:
    SlotScan(PlanState *node, Types types) : node_(node), types_(types), output_(types.size()) {
        for (int column = 0; column < std::ssize(types); ++column)
            columns_.push_back(output_.write(column));
    }

    void start() override {
        is_exhausted_ = false;
        if (!std::exchange(has_started_, true))
            begin_scans_at_first_page(as_node(node_), nullptr);
    }

    const Batch *next() override {
        output_.batch.rows = 0;
        arena_.reset();
        copy_rows();
        return output_.batch.rows > 0 ? &output_.batch : nullptr;
    }

    void close() override { arena_.reset(); }

private:
    void copy_rows() {
        // Plan nodes expect to be called in memory that lasts as long as the query.
        const MemoryScope scope(node_->state->es_query_cxt);
        int64 &rows = output_.batch.rows;
        for (; !is_exhausted_ && rows < block_rows && arena_.used() < block_bytes; ++rows) {
            TupleTableSlot *slot = ExecProcNode(node_);
            is_exhausted_ = TupIsNull(slot);
            if (is_exhausted_)
                return;
            slot_getallattrs(slot);
            for (size_t column = 0; column < types_.size(); ++column) {
                const bool null = slot->tts_isnull[column];
                columns_[column].set(
                    rows, {null ? 0 : arena_.copy(slot->tts_values[column], types_[column]), null});
            }
        }
    }

    PlanState *node_;
    Types types_;
    BatchBuffer output_;
    Vector<ColumnArrays> columns_;
    ValueArena arena_{CurrentMemoryContext};
    bool has_started_ = false;
    bool is_exhausted_ = false;
};

BatchSource *make_append_scan(const AppendState *node, const Bitmapset *ignored) {
    if (node->ps.plan->parallel_aware || node->as_nasyncplans > 0 ||
        (node->as_prune_state != nullptr && node->as_prune_state->do_exec_prune))
        return nullptr;
    auto *all = make<Concatenation>();
    for (PlanState *child : std::span(node->appendplans, node->as_nplans))
        all->add(make<PlanScan>(child, ignored));
    return all;
}

bool reads_only_columns(const PlanState *node) {
    return Projection::suits(node) &&
           std::ranges::none_of(columns_read_by(list_of(node->plan->qual, node->plan->targetlist)),
                                [](int column) { return column < 0; });
}

// Returns the node's target list, with NULL in place of the ignored columns, such as a subquery's sort keys.
List *needed_targets(const PlanState *node, const Bitmapset *ignored) {
    List *targets = NIL;
    for (TargetEntry *entry : each<TargetEntry>(node->plan->targetlist)) {
        Node *value = as_node(entry->expr);
        if (bms_is_member(entry->resno - 1, ignored) && !contain_volatile_functions(value)) {
            entry = flatCopyTargetEntry(entry);
            entry->expr =
                as_expression(makeNullConst(exprType(value), exprTypmod(value), exprCollation(value)));
        }
        targets = lappend(targets, entry);
    }
    return targets;
}

Bitmapset *columns_ignored_by(List *filter, List *targets, TupleDesc input) {
    Bitmapset *ignored = bms_add_range(nullptr, 0, input->natts - 1);
    for (const int column : columns_read_by(list_of(filter, targets)))
        ignored = bms_del_member(ignored, column);
    return ignored;
}

BatchSource *make_projection(PlanState *node, PlanState *child, const Bitmapset *ignored) {
    if (child == nullptr || !reads_only_columns(node))
        return nullptr;
    List *targets = needed_targets(node, ignored);
    auto *input =
        make<PlanScan>(child, columns_ignored_by(node->plan->qual, targets, ExecGetResultType(child)));
    return input->replaces_node() ? make<Projection>(*input, input->types(), node->plan->qual, targets, node)
                                  : nullptr;
}

BatchSource *make_batch_node_scan(PlanState *node, const Bitmapset *ignored) {
    BatchNode *ours = BatchNode::of(node);
    if (ours == nullptr || !reads_only_columns(node))
        return nullptr;
    TupleDesc row = ours->base.ss.ss_ScanTupleSlot->tts_tupleDescriptor;
    List *targets = needed_targets(node, ignored);
    ours->ignored_columns = columns_ignored_by(ours->remaining_filter(), targets, row);
    return make<Projection>(*ours->source, *make<Vector<ValueType>>(types_of(row)), ours->remaining_filter(),
                            targets, node);
}

BatchSource *replacement_for(PlanState *node, const Bitmapset *ignored) {
    check_stack_depth();
    // During an EvalPlanQual recheck, scans must return the updated row, which only their own code does.
    if (node->state->es_epq_active != nullptr)
        return nullptr;
    switch (nodeTag(node)) {
    case T_SeqScanState:
        return make_heap_scan(castNode(SeqScanState, node));
    case T_AppendState:
        return make_append_scan(castNode(AppendState, node), ignored);
    case T_SubqueryScanState:
        return make_projection(node, castNode(SubqueryScanState, node)->subplan, ignored);
    case T_ResultState:
        return castNode(ResultState, node)->resconstantqual == nullptr
                   ? make_projection(node, outerPlanState(node), ignored)
                   : nullptr;
    case T_CustomScanState:
        return make_batch_node_scan(node, ignored);
    default:
        return nullptr;
    }
}

} // namespace

PlanScan::PlanScan(PlanState *node, const Bitmapset *ignored)
    : node_(node), types_(types_of(ExecGetResultType(node))), source_(replacement_for(node, ignored)),
      replaces_node_(source_ != nullptr) {
    if (!replaces_node_)
        source_ = make<SlotScan>(node, types_);
}

void PlanScan::start() {
    close();
    const MemoryScope scope(node_->state->es_query_cxt);
    if (std::exchange(has_started_, true))
        ExecReScan(node_);
    source_->start();
    is_ours_ = true;
}

const Batch *PlanScan::next() {
    if (!is_ours_)
        return nullptr;
    Instrumentation *instrument = replaces_node_ ? node_->instrument : nullptr;
    if (instrument != nullptr)
        InstrStartNode(instrument);
    const Batch *batch = source_->next();
    Assert(batch == nullptr || (batch->rows > 0 && batch->rows <= block_rows));
    if (instrument != nullptr)
        InstrStopNode(instrument, batch != nullptr ? static_cast<double>(batch->rows) : 0);
    return batch;
}

bool PlanScan::list_parts(Vector<ScanPart *> &parts) {
    if (!source_->list_parts(parts))
        parts.push_back(this);
    return true;
}

int64 PlanScan::size() {
    // The unit of cost is the read of one page, so the plan's cost can serve as a size in pages.
    return static_cast<int64>(std::clamp(node_->plan->total_cost, 1.0, static_cast<double>(MaxBlockNumber)));
}

} // namespace feature_ext::engine
