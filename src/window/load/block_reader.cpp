#include "window/load/block_reader.h"

#include "pg/expressions.h"
#include "window/load/heap_reader.h"
#include "window/load/input.h"

extern "C" {
#include <executor/execPartition.h>
#include <nodes/extensible.h>
}

namespace feature_ext::window {
namespace {

class AppendReader final : public BlockReader {
public:
    static BlockReader *replacing(const AppendState *node) {
        if (node->ps.plan->parallel_aware || node->as_nasyncplans > 0 ||
            (node->as_prune_state != nullptr && node->as_prune_state->do_exec_prune))
            return nullptr;
        auto *reader = make<AppendReader>();
        for (PlanState *child : std::span(node->appendplans, node->as_nplans))
            reader->inputs_.push_back(make<Input>(child, false));
        return std::ranges::any_of(reader->inputs_, &Input::reads_blocks) ? reader : nullptr;
    }

    void start() override {
        std::ranges::for_each(inputs_, &Input::start);
        current_ = 0;
    }

    bool read(RowBlock &block, ValueArena & /*arena*/) override {
        for (; current_ < inputs_.size(); inputs_[current_++]->close()) {
            if (inputs_[current_]->read(block))
                return true;
        }
        return false;
    }

    bool sift(Sieve *sieve, int column) override {
        bool all_will = true;
        for (Input *input : inputs_)
            all_will = input->sift(sieve, column) && all_will;
        return all_will;
    }

    void close() override { std::ranges::for_each(inputs_, &Input::close); }

private:
    Vector<Input *> inputs_;
    size_t current_ = 0;
};

// For a node that only picks columns of its source, and adds constants.
class ColumnPicker final : public BlockReader {
public:
    static bool suits(const PlanState *node) {
        return node->plan->qual == NIL &&
               std::ranges::all_of(each<TargetEntry>(node->plan->targetlist), [](const TargetEntry *entry) {
                   const Var *column = as_column(entry->expr);
                   return column != nullptr ? column->varattno > 0 : IsA(entry->expr, Const);
               });
    }

    static BlockReader *replacing(const PlanState *node, PlanState *child) {
        Input *input = child != nullptr && suits(node) ? make<Input>(child, false) : nullptr;
        if (input == nullptr || !input->reads_blocks())
            return nullptr;
        return make<ColumnPicker>(node, input, make<RowBlock>(input->types().size()), input);
    }

    // `child` is the source, if that is a child plan.
    ColumnPicker(const PlanState *node, RowSource *source, RowBlock *block, Input *child)
        : targets_(node->plan->targetlist), source_(source), block_(block), child_(child) {
        for (const TargetEntry *entry : each<TargetEntry>(node->plan->targetlist)) {
            const auto *constant = reinterpret_cast<const Const *>(entry->expr);
            picked_.push_back(IsA(constant, Const) ? repeated({constant->constvalue, constant->constisnull})
                                                   : &block->columns[as_column(entry->expr)->varattno - 1]);
        }
    }

    void start() override {
        if (child_ != nullptr)
            child_->start();
    }

    bool read(RowBlock &block, ValueArena & /*arena*/) override {
        if (!source_->read(*block_))
            return false;
        block.rows = block_->rows;
        for (size_t column = 0; column < picked_.size(); ++column) {
            std::copy_n(picked_[column]->values, block.rows, block.columns[column].values);
            std::copy_n(picked_[column]->nulls, block.rows, block.columns[column].nulls);
        }
        return true;
    }

    bool sift(Sieve *sieve, int column) override {
        const Var *picked = as_column(nth<TargetEntry>(targets_, column)->expr);
        return picked != nullptr && source_->sift(sieve, picked->varattno - 1);
    }

    void close() override {
        if (child_ != nullptr)
            child_->close();
    }

private:
    const List *targets_;
    RowSource *source_;
    RowBlock *block_;
    Input *child_;
    Vector<const RowBlock::Values *> picked_;
};

} // namespace

BlockReader *BlockReader::replacing(PlanState *node) {
    check_stack_depth();
    // A recheck of an updated row changes what scans return.
    if (node->state->es_epq_active != nullptr)
        return nullptr;
    switch (nodeTag(node)) {
    case T_SeqScanState:
        return HeapReader::replacing(castNode(SeqScanState, node));
    case T_AppendState:
        return AppendReader::replacing(castNode(AppendState, node));
    case T_SubqueryScanState:
        return ColumnPicker::replacing(node, castNode(SubqueryScanState, node)->subplan);
    case T_ResultState:
        return castNode(ResultState, node)->resconstantqual == nullptr
                   ? ColumnPicker::replacing(node, outerPlanState(node))
                   : nullptr;
    case T_CustomScanState: {
        const auto *ours = reinterpret_cast<BlockNode *>(node);
        const bool is_ours = ours->base.methods->ExecCustomScan == BlockNode::next_row;
        return is_ours && ColumnPicker::suits(node)
                   ? make<ColumnPicker>(node, ours->source, ours->block, nullptr)
                   : nullptr;
    }
    default:
        return nullptr;
    }
}

void BlockNode::read_from(RowSource *scan_tuples) {
    source = scan_tuples;
    block = make<RowBlock>(base.ss.ss_ScanTupleSlot->tts_tupleDescriptor->natts);
}

TupleTableSlot *BlockNode::next_row(CustomScanState *node) {
    auto *self = reinterpret_cast<BlockNode *>(node);
    PlanState *plan = &node->ss.ps;
    TupleTableSlot *slot = plan->ps_ExprContext->ecxt_scantuple = node->ss.ss_ScanTupleSlot;
    for (;;) {
        if (self->rows_taken == self->block->rows) {
            self->discard_block();
            if (!self->source->read(*self->block))
                return nullptr;
        }
        const int row = self->rows_taken++;
        ExecClearTuple(slot);
        for (int column = 0; const RowBlock::Values &values : self->block->columns)
            set_column(slot, column++, values[row]);
        ExecStoreVirtualTuple(slot);
        reset_memory(plan->ps_ExprContext->ecxt_per_tuple_memory);
        if (ExecQual(plan->qual, plan->ps_ExprContext))
            return plan->ps_ProjInfo != nullptr ? ExecProject(plan->ps_ProjInfo) : slot;
        InstrCountFiltered1(plan, 1);
        CHECK_FOR_INTERRUPTS();
    }
}

const Var *as_column(const Expr *expression) {
    while (IsA(expression, RelabelType))
        expression = reinterpret_cast<const RelabelType *>(expression)->arg;
    return IsA(expression, Var) ? reinterpret_cast<const Var *>(expression) : nullptr;
}

const RowBlock::Values *repeated(NullableDatum value) {
    auto *column = make<RowBlock::Values>();
    for (int row = 0; row < RowBlock::capacity; ++row)
        column->set(row, value);
    return column;
}

} // namespace feature_ext::window
