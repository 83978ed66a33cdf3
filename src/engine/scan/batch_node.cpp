#include "engine/scan/batch_node.h"

#include "pg/expressions.h"

extern "C" {
#include <executor/executor.h>
}

namespace feature_ext::engine {

// Copies rows of a batch into a slot: the result slot if the node only passes columns on, as most do, and
// else the scan slot.
class BatchNode::RowReader {
public:
    explicit RowReader(const BatchNode &node);

    bool fills_result() const { return fills_result_; }

    void begin(const Batch &batch) {
        for (ColumnCopy &copy : copies_) {
            if (copy.column < 0)
                continue;
            copy.values = batch.columns[copy.column].values;
            copy.nulls = batch.columns[copy.column].nulls;
        }
    }

    TupleTableSlot *read(int64 row) const {
        ExecClearTuple(slot_);
        Datum *values = slot_->tts_values;
        bool *nulls = slot_->tts_isnull;
        for (const ColumnCopy &copy : std::span(copies_)) {
            const int target = copy.target;
            const bool null = copy.nulls[row];
            values[target] = copy.values[row];
            nulls[target] = null;
        }
        return ExecStoreVirtualTuple(slot_);
    }

private:
    struct ColumnCopy {
        int column; // of the batch, or -1 for a constant
        int target;
        const Datum *values = nullptr;
        const bool *nulls = nullptr;
    };

    bool fills_result_;
    TupleTableSlot *slot_;
    Vector<ColumnCopy> copies_;
};

BatchNode::RowReader::RowReader(const BatchNode &node) {
    List *targets = node.base.ss.ps.plan->targetlist;
    const auto is_plain = [](const TargetEntry *entry) {
        return IsA(entry->expr, Const) || (IsA(entry->expr, Var) && castNode(Var, entry->expr)->varattno > 0);
    };
    fills_result_ =
        node.remaining_filter() == NIL && std::ranges::all_of(each<TargetEntry>(targets), is_plain);
    slot_ = ExecStoreAllNullTuple(fills_result_ ? node.base.ss.ps.ps_ResultTupleSlot
                                                : node.base.ss.ss_ScanTupleSlot);
    if (!fills_result_) {
        for (const int column : columns_read_by(list_of(node.remaining_filter(), targets))) {
            Assert(column >= 0);
            copies_.push_back({column, column});
        }
        return;
    }
    for (int target = 0; const TargetEntry *entry : each<TargetEntry>(targets)) {
        if (IsA(entry->expr, Var)) {
            copies_.push_back({castNode(Var, entry->expr)->varattno - 1, target++});
            continue;
        }
        const Const *constant = castNode(Const, entry->expr);
        const ColumnArrays arrays(CurrentMemoryContext, block_rows);
        arrays.fill(block_rows, {constant->constvalue, constant->constisnull});
        copies_.push_back({-1, target++, arrays.values, arrays.nulls});
    }
}

namespace {

bool next_batch(BatchNode &node) {
    CHECK_FOR_INTERRUPTS();
    if (node.reader == nullptr) {
        const MemoryScope scope(node.base.ss.ps.state->es_query_cxt);
        node.reader = make<BatchNode::RowReader>(node);
    }
    if (!std::exchange(node.has_started, true))
        node.source->start();
    node.rows_taken = node.rows = 0;
    node.batch = node.source->next();
    if (node.batch == nullptr)
        return false;
    node.rows = node.batch->rows;
    node.reader->begin(*node.batch);
    return true;
}

} // namespace

PlanState *BatchNode::init_child(Plan *child, EState *executor, int flags) {
    return ExecInitNode(child, executor, flags & ~(EXEC_FLAG_REWIND | EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK));
}

BatchNode *BatchNode::of(PlanState *node) {
    const bool is_ours =
        IsA(node, CustomScanState) && castNode(CustomScanState, node)->methods->ExecCustomScan == next_row;
    return is_ours ? reinterpret_cast<BatchNode *>(node) : nullptr;
}

TupleTableSlot *BatchNode::next_row(CustomScanState *node) {
    auto *self = reinterpret_cast<BatchNode *>(node);
    PlanState *plan = &node->ss.ps;
    while (self->rows_taken < self->rows || next_batch(*self)) {
        TupleTableSlot *slot = self->reader->read(self->rows_taken++);
        if (self->reader->fills_result())
            return slot;
        plan->ps_ExprContext->ecxt_scantuple = slot;
        reset_memory(plan->ps_ExprContext->ecxt_per_tuple_memory);
        if (self->source_filters || ExecQual(plan->qual, plan->ps_ExprContext))
            return plan->ps_ProjInfo != nullptr ? ExecProject(plan->ps_ProjInfo) : slot;
        InstrCountFiltered1(plan, 1);
        CHECK_FOR_INTERRUPTS();
    }
    return nullptr;
}

} // namespace feature_ext::engine
