// A cursor moves through the valid rows of one segment, within bounds on the hash and the time.
#pragma once

#include "index/format/column_reader.h"
#include "index/rows/valid_rows.h"

namespace feature_ext::index {

// The hashes and times that a scan reads. Each range includes both ends. A NULL time counts as null_time.
struct ScanBounds {
    int64 least_hash = 0;
    int64 greatest_hash = PG_UINT32_MAX;
    int64 least_time = PG_INT64_MIN;
    int64 greatest_time = PG_INT64_MAX;
};

// A segment to read, and which of its rows are valid.
struct MergeInput {
    const Segment *segment;
    const ValidRows *valid = nullptr; // null if all rows are valid
    int number = -1;                  // the index in Meta::live(), or -1 for a run of a sort
};

class SegmentCursor {
public:
    // `dictionaries` has a dictionary, or null, for each column.
    SegmentCursor(const Schema &schema, const MergeInput &input, std::span<Dictionary *const> dictionaries);

    bool is_stored() const { return input_.number >= 0; }

    // seek() and next_chunk() go to the next valid row, and return false if there is none. They may load a
    // chunk.
    bool seek(const ScanBounds &bounds);
    bool next_chunk();
    // Moves past rows that rows_before() has counted. Returns false if no row of the chunk is left.
    bool skip(size_t rows);

    // Raises the least time to read. That takes effect with the next run.
    void skip_before(int64 time) { bounds_.least_time = std::max(bounds_.least_time, time); }

    // Compares the current rows. It may allocate in the current memory context.
    bool precedes(SegmentCursor &other);
    // Counts the valid rows from the current one on that are in one run and precede the other cursor's
    // current row. That row must not precede ours. The result is from 1 to `most`.
    size_t rows_before(SegmentCursor *other, size_t most);

    // The number of the current row in its chunk.
    size_t row() const { return row_; }
    // The current run's value in a column of the entity, or its hash.
    NullableDatum value_of_run(int column);
    // Copies rows of the current chunk, for any other column of a batch. Returns whether it has also set
    // `codes`.
    bool copy(int column, size_t first, size_t rows, Datum *values, bool *nulls, Code *codes);

private:
    bool enter_chunk(size_t chunk);
    bool enter_run();
    void load_addresses();
    int compare_entities(SegmentCursor &other);
    const NullableDatum *entity();

    int64 time_at(size_t row) {
        ColumnReader &times = columns_[schema_.time_column()];
        times.load(chunk_);
        const NullableDatum time = times[row];
        return time.isnull ? null_time : static_cast<int64>(time.value);
    }
    RowAddress address_at(size_t row) {
        load_addresses();
        return address_of(static_cast<BlockNumber>(blocks_[row]), static_cast<OffsetNumber>(offsets_[row]));
    }
    bool is_valid(size_t row) const { return input_.valid->has(blocks_[row], offsets_[row], input_.number); }

    const Schema &schema_;
    MergeInput input_;
    Vector<ColumnReader> columns_;
    Vector<NullableDatum> entity_;
    ScanBounds bounds_;

    size_t chunk_ = SIZE_MAX;
    BlobBuffer runs_buffer_;
    kernels::PackedWords hashes_;
    kernels::PackedWords run_ends_;
    size_t chunk_of_addresses_ = SIZE_MAX;
    BlobBuffer addresses_buffer_;
    kernels::PackedWords blocks_;
    kernels::PackedWords offsets_;

    size_t run_ = 0;
    uint32 hash_ = 0;
    size_t row_ = 0;
    size_t end_ = 0; // the end of the run's rows that lie within the bounds
};

} // namespace feature_ext::index
