#include "index/rows/merger.h"

#include "engine/vector/fill.h"
#include "index/format/segment_writer.h"
#include "pg/expressions.h"

namespace feature_ext::index {

using engine::block_rows;

Merger::Merger(const Schema &schema, std::span<const MergeInput> inputs, const Bitmapset *wanted)
    : dictionaries_(schema.types().size()) {
    batch_.columns.resize(schema.types().size());
    for (int column = -1; (column = bms_next_member(wanted, column)) >= 0;) {
        const ValueType &type = schema.types()[column];
        if (!type.by_value && column >= schema.entity_columns())
            dictionaries_[column] = make<Dictionary>(engine::Equality::of_images(type), false);
        const bool is_of_run = column < schema.entity_columns() || column == schema.hash_column();
        (is_of_run ? by_run_ : by_row_)
            .push_back({column,
                        {CurrentMemoryContext, block_rows + engine::fill_slack},
                        make_array<Code>(CurrentMemoryContext, block_rows)});
        batch_.columns[column] = (is_of_run ? by_run_ : by_row_).back().arrays.column();
    }
    cursors_.reserve(inputs.size());
    for (const MergeInput &input : inputs)
        cursors_.emplace_back(schema, input, dictionaries_);
}

void Merger::enqueue(SegmentCursor *cursor) {
    // Most often the cursor that was just read is also the next to be read.
    if (queue_.empty() || cursor->precedes(*queue_.back()))
        return queue_.push_back(cursor);
    queue_.insert(std::partition_point(queue_.begin(), queue_.end() - 1,
                                       [cursor](SegmentCursor *other) { return cursor->precedes(*other); }),
                  cursor);
}

void Merger::seek(const ScanBounds &bounds) {
    const MemoryScope scope(scratch_);
    queue_.clear();
    at_chunk_end_ = nullptr;
    for (SegmentCursor &cursor : cursors_) {
        if (cursor.seek(bounds))
            enqueue(&cursor);
    }
}

void Merger::skip_before(int64 time) {
    for (SegmentCursor &cursor : cursors_)
        cursor.skip_before(time);
}

// Copies the pending rows into the batch, where they end at row `end`.
void Merger::copy(const PendingRows &pending, size_t end) {
    if (pending.rows == 0)
        return;
    const size_t begin = end - pending.rows;
    for (Output &output : by_row_) {
        const bool has_codes =
            pending.cursor->copy(output.column, pending.first, pending.rows, output.arrays.values + begin,
                                 output.arrays.nulls + begin, output.codes + begin);
        output.has_codes = has_codes && (begin == 0 || output.has_codes);
    }
}

const Batch *Merger::next() {
    CHECK_FOR_INTERRUPTS();
    reset_memory(scratch_);
    const MemoryScope scope(scratch_);
    if (SegmentCursor *cursor = std::exchange(at_chunk_end_, nullptr);
        cursor != nullptr && cursor->next_chunk())
        enqueue(cursor);

    size_t rows = 0;
    PendingRows pending;
    unstored_rows_ = 0;
    while (!queue_.empty() && rows < block_rows && at_chunk_end_ == nullptr) {
        SegmentCursor *cursor = queue_.back();
        queue_.pop_back();
        const size_t count = cursor->rows_before(queue_.empty() ? nullptr : queue_.back(), block_rows - rows);
        for (const Output &output : by_run_) {
            const NullableDatum value = cursor->value_of_run(output.column);
            engine::fill_with_slack(output.arrays.values + rows, count, value.value);
            engine::fill_with_slack(output.arrays.nulls + rows, count, value.isnull);
        }
        if (cursor != pending.cursor || cursor->row() != pending.first + pending.rows)
            copy(std::exchange(pending, {cursor, cursor->row()}), rows);
        pending.rows += count;
        rows += count;
        unstored_rows_ += cursor->is_stored() ? 0 : static_cast<int64>(count);
        if (cursor->skip(count))
            enqueue(cursor);
        else
            at_chunk_end_ = cursor;
    }

    copy(pending, rows);
    batch_.rows = static_cast<int64>(rows);
    for (const Output &output : by_row_) {
        batch_.columns[output.column].codes = output.has_codes ? output.codes : nullptr;
        batch_.columns[output.column].dictionary = output.has_codes ? dictionaries_[output.column] : nullptr;
    }
    return rows > 0 ? &batch_ : nullptr;
}

Bitmapset *all_columns(const Schema &schema) {
    return bms_add_range(nullptr, 0, schema.hash_column());
}

void merge_into(SegmentWriter &writer, const Schema &schema, std::span<const MergeInput> inputs,
                FunctionRef<void(int64)> on_progress) {
    MemoryContext memory = new_context(CurrentMemoryContext, "event index merge");
    {
        const MemoryScope scope(memory);
        Merger &merger = *make<Merger>(schema, inputs, all_columns(schema));
        merger.seek({});
        while (const Batch *batch = merger.next()) {
            writer.add(*batch);
            on_progress(writer.rows());
        }
    }
    MemoryContextDelete(memory);
}

} // namespace feature_ext::index
