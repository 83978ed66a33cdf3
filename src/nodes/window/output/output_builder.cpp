#include "nodes/window/output/output_builder.h"

#include "pg/expressions.h"

namespace feature_ext::window {

static_assert(chunk_rows <= block_rows);

OutputBuilder::OutputBuilder(ChunkSource &chunks, Types types, ScanState *node)
    : chunks_(chunks), types_(types), node_(node), scratch_(node->ps.ps_ExprContext->ecxt_per_tuple_memory),
      context_(&node->ps), filter_(node->ps.plan->qual, context_),
      output_columns_(columns_read_by(node->ps.plan->targetlist)), output_(types.size()),
      columns_(types.size()) {
    for (const int column : columns_read_by(node->ps.plan->qual))
        add_column(filter_stage_, column);
    for (const int column : output_columns_) {
        if (std::ranges::count(filter_stage_.columns, column, &StageColumn::column) == 0)
            add_column(output_stage_, column);
    }
}

void OutputBuilder::add_column(Stage &stage, int column) {
    const auto call = std::ranges::find(chunks_.calls(), column, &ChunkSource::Call::column);
    if (call == chunks_.calls().end())
        chunks_.carry(column);
    stage.columns.push_back({column, call != chunks_.calls().end() ? &*call : nullptr});
}

void OutputBuilder::ignore(const Bitmapset *columns) {
    Assert(!has_batch_);
    std::erase_if(output_columns_, [columns](int column) { return bms_is_member(column, columns); });
    std::erase_if(output_stage_.columns,
                  [columns](const StageColumn &staged) { return bms_is_member(staged.column, columns); });
}

void OutputBuilder::begin(Batch &batch) {
    chunks_.begin(batch);
    has_batch_ = true;
}

void OutputBuilder::stop() {
    has_batch_ = false;
    unfiltered_ = passed_ = {};
}

bool OutputBuilder::next_chunk() {
    chunk_ = has_batch_ ? chunks_.next() : ChunkSource::Chunk{};
    if (chunk_.rows == 0) {
        stop();
        return false;
    }
    unfiltered_ = first_rows(chunk_.rows);
    const MemoryScope scope(scratch_);
    begin_chunk(filter_stage_);
    begin_chunk(output_stage_);
    return true;
}

void OutputBuilder::begin_chunk(Stage &stage) {
    stage.by_value.clear();
    stage.by_reference.clear();
    for (const StageColumn &staged : stage.columns) {
        columns_[staged.column] = staged.buffer.column();
        if (staged.call == nullptr)
            chunks_.load(staged.column);
        if (const Column &stored = chunk_.batch->columns[staged.column];
            staged.call == nullptr && stored.source == nullptr)
            columns_[staged.column] = stored.from(chunk_.first_row);
        else if (staged.call != nullptr && staged.call->evaluator->needs_every_row())
            compute(staged, unfiltered_);
        else
            (types_[staged.column].by_value ? stage.by_value : stage.by_reference).push_back(&staged);
    }
}

void OutputBuilder::compute(const StageColumn &staged, Selection rows) const {
    Assert(types_[staged.column].by_value || rows.size() == 1);
    if (staged.call != nullptr)
        return staged.call->evaluator->evaluate(staged.call->frames, rows, staged.buffer.values,
                                                staged.buffer.nulls);
    const Column stored = chunk_.batch->columns[staged.column];
    for (const uint16 at : rows)
        staged.buffer.set(at, stored[chunk_.first_row + at]);
}

// Takes at least one row from the front of `rows`, and computes the stage's columns for those that it takes.
Selection OutputBuilder::take_rows(Stage &stage, Selection &rows) const {
    const MemoryScope scope(scratch_);
    size_t count = rows.size();
    if (!stage.by_reference.empty()) {
        stage.arena.reset();
        for (count = 0; count < rows.size() && stage.arena.used() < block_bytes; ++count) {
            CHECK_FOR_INTERRUPTS();
            reset_memory(scratch_);
            const uint16 at = rows[count];
            for (const StageColumn *staged : stage.by_reference) {
                compute(*staged, {&at, 1});
                if (!staged->buffer.nulls[at])
                    staged->buffer.values[at] =
                        stage.arena.copy(staged->buffer.values[at], types_[staged->column]);
            }
        }
    }
    const Selection taken = std::exchange(rows, rows.subspan(count)).first(count);
    reset_memory(scratch_);
    for (const StageColumn *staged : stage.by_value)
        compute(*staged, taken);
    return taken;
}

const Batch *OutputBuilder::next() {
    while (passed_.empty()) {
        if (unfiltered_.empty() && !next_chunk())
            return nullptr;
        const Selection candidates = take_rows(filter_stage_, unfiltered_);
        passed_ = filter_.select({columns_}, candidates);
        InstrCountFiltered1(node_, static_cast<double>(candidates.size() - passed_.size()));
    }

    const Selection rows = take_rows(output_stage_, passed_);
    output_.batch.rows = std::ssize(rows);
    const bool is_unbroken = rows.back() - rows.front() + 1 == output_.batch.rows;
    for (const int column : output_columns_) {
        if (is_unbroken)
            output_.batch.columns[column] = columns_[column].from(rows.front());
        else
            output_.select(column, columns_[column], rows);
    }
    return &output_.batch;
}

} // namespace feature_ext::window
