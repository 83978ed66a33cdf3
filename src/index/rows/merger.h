// Merges the rows of segments into the index's order. Queries, builds and merges all read through it.
#pragma once

#include "index/rows/cursor.h"
#include "pg/function_ref.h"

extern "C" {
#include <nodes/bitmapset.h>
}

namespace feature_ext::index {

class SegmentWriter;

class Merger {
public:
    // The object keeps its data in the current memory context. Only the `wanted` columns of its batches are
    // filled.
    Merger(const Schema &schema, std::span<const MergeInput> inputs, const Bitmapset *wanted);

    // Call this before the first batch. Calling it again restarts the merge.
    void seek(const ScanBounds &bounds);
    // Works as BatchSource::next() does. The rows of one run have identical Datums in the entity's columns.
    const Batch *next();
    // Allows the merger to leave out the rows of earlier times, until the next seek().
    void skip_before(int64 time);
    // How many rows of the last batch came from runs of a sort, which means from the table.
    int64 unstored_rows() const { return unstored_rows_; }

private:
    struct Output {
        int column;
        engine::ColumnArrays arrays;
        Code *codes;
        bool has_codes = false;
    };

    // Rows that follow each other in a chunk, and are yet to be copied.
    struct PendingRows {
        SegmentCursor *cursor = nullptr;
        size_t first = 0;
        size_t rows = 0;
    };

    void enqueue(SegmentCursor *cursor);
    void copy(const PendingRows &pending, size_t end);

    Vector<Dictionary *> dictionaries_;
    Vector<SegmentCursor> cursors_;
    Vector<SegmentCursor *> queue_; // sorted so that the cursor to read next comes last
    // A cursor that has finished its chunk. It must not load the next while the last batch points into this
    // one.
    SegmentCursor *at_chunk_end_ = nullptr;
    Vector<Output> by_run_;
    Vector<Output> by_row_;
    Batch batch_;
    int64 unstored_rows_ = 0;
    MemoryContext scratch_ = new_small_context(CurrentMemoryContext, "event index comparisons");
};

Bitmapset *all_columns(const Schema &schema);

// Adds all rows of the inputs to the writer. `on_progress` gets the writer's count of rows.
void merge_into(SegmentWriter &writer, const Schema &schema, std::span<const MergeInput> inputs,
                FunctionRef<void(int64)> on_progress);

} // namespace feature_ext::index
