#include "window/load/input.h"

#include "pg/scoped_value.h"

extern "C" {
#include <access/tableam.h>
#include <executor/executor.h>
}

namespace feature_ext::window {

Input::Input(PlanState *child, bool numbered)
    : child_(child), reader_(BlockReader::replacing(child)), numbered_(numbered) {
    TupleDesc row = ExecGetResultType(child);
    for (int column = 0; column < row->natts; ++column)
        types_.push_back(ValueType::of(TupleDescAttr(row, column)));
}

void Input::start() {
    close();
    const MemoryScope scope(child_->state->es_query_cxt);
    if (started_)
        ExecReScan(child_);
    if (reader_ != nullptr)
        reader_->start();
    started_ = true;
    exhausted_ = false;
    position_ = 0;
}

bool Input::sift(Sieve *sieve, int column) {
    return reader_ != nullptr && !numbered_ && reader_->sift(sieve, column);
}

void Input::close() {
    if (reader_ != nullptr)
        reader_->close();
}

bool Input::read(RowBlock &block) {
    if (exhausted_)
        return false;
    block.rows = 0;
    arena_.reset();
    if (reader_ != nullptr) {
        if (child_->instrument != nullptr)
            InstrStartNode(child_->instrument);
        exhausted_ = !reader_->read(block, arena_);
        if (child_->instrument != nullptr)
            InstrStopNode(child_->instrument, block.rows);
    } else {
        // A synchronised scan starts in the middle of the table, and ties would lose their stored order.
        with_value(synchronize_seqscans, false, [&] { read_child(block); });
    }
    for (int row = 0; numbered_ && row < block.rows; ++row)
        block.columns[types_.size()].set(row, not_null(Int64GetDatum(++position_)));
    return block.rows > 0;
}

void Input::read_child(RowBlock &block) {
    // Plan nodes expect to be called in memory that lasts as long as the query.
    const MemoryScope scope(child_->state->es_query_cxt);
    while (block.rows < RowBlock::capacity && arena_.used() < RowBlock::copied_bytes) {
        TupleTableSlot *slot = ExecProcNode(child_);
        if (TupIsNull(slot)) {
            exhausted_ = true;
            return;
        }
        slot_getallattrs(slot);
        for (size_t column = 0; column < types_.size(); ++column) {
            const bool null = slot->tts_isnull[column];
            const Datum value = null ? 0 : arena_.copy(slot->tts_values[column], types_[column]);
            block.columns[column].set(block.rows, {value, null});
        }
        ++block.rows;
    }
}

} // namespace feature_ext::window
