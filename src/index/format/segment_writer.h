// Encodes sorted rows as a segment, in the format that segment.h describes.
#pragma once

#include "index/format/segment.h"

namespace feature_ext::index {

class SegmentWriter {
public:
    // The object keeps its data in the current memory context. A column's dictionary takes no more values
    // once it has `dictionary_bytes`.
    SegmentWriter(const Schema &schema, BlobSink &sink, size_t dictionary_bytes);

    // Takes rows in the index's order. Their values must not be toasted.
    void add(const Batch &batch);
    // Returns the footer.
    Blob finish();
    int64 rows() const { return rows_; }

private:
    struct ColumnWriter {
        Vector<uint64> words; // the values, or the codes of by-reference values
        Vector<uint64> nulls;
        Dictionary *shared = nullptr; // the segment's dictionary
        Dictionary *own = nullptr;    // the chunk's dictionary, if it does not use the segment's
    };

    void add_values(int column, const Column &values, int64 count);
    bool has_last_entity(const Batch &batch, int64 row) const;
    void begin_run(const Batch &batch, int64 row);
    void note_tie(BlockNumber heap_block);
    size_t dictionary_bytes() const;
    void write_chunk();
    void put_values(const Dictionary *dictionary);
    void put_plain_words(ColumnWriter &writer, const ValueType &type);
    Blob write_part();

    const Schema &schema_;
    BlobSink &sink_;
    size_t most_dictionary_bytes_;
    MemoryContext memory_ = CurrentMemoryContext;
    Vector<ColumnWriter> columns_;
    Vector<engine::Equality> images_; // of the entity's columns

    Vector<uint64> blocks_;
    Vector<uint64> offsets_;
    Vector<uint64> hashes_;
    Vector<uint64> run_ends_;
    int64 least_time_ = PG_INT64_MAX;
    int64 greatest_time_ = PG_INT64_MIN;
    size_t bytes_before_chunk_ = 0; // the size of the dictionaries when the chunk began

    // These describe the last row that was added.
    uint64 hash_ = PG_UINT64_MAX;
    int64 time_ = 0;
    BlockNumber block_ = InvalidBlockNumber;

    int64 rows_ = 0;
    Vector<char> part_;
    Vector<ChunkSummary> chunks_;
    Vector<Blob> blobs_;
    Vector<uint64> tied_blocks_;
};

} // namespace feature_ext::index
