// Gives random access to the rows of a segment. For each column it caches the chunk that was read last.
#pragma once

#include "index/format/column_reader.h"

namespace feature_ext::index {

class ChunkReader {
public:
    // The object keeps its data in the current memory context.
    ChunkReader(const Schema &schema, const Segment &segment);

    const Segment &segment() const { return segment_; }

    // Returns the entity's first row in the chunk, and the row after its last.
    std::pair<size_t, size_t> find_entity(size_t chunk, uint32 hash, const NullableDatum *entity);

    int64 time_at(size_t chunk, size_t row) {
        return schema_.time_of(column(chunk, schema_.time_column())[row]);
    }
    RowAddress address_at(size_t chunk, size_t row) {
        if (chunk != chunk_of_addresses_)
            load_addresses(chunk);
        return address_of(static_cast<BlockNumber>(blocks_[row]), static_cast<OffsetNumber>(offsets_[row]));
    }
    const ColumnReader &column(size_t chunk, int number);

private:
    void load_addresses(size_t chunk);

    MemoryContext memory_ = CurrentMemoryContext;
    const Schema &schema_;
    const Segment &segment_;
    Vector<ColumnReader *> columns_; // null until they are needed

    BlobBuffer runs_buffer_;
    size_t chunk_of_addresses_ = SIZE_MAX;
    BlobBuffer addresses_buffer_;
    kernels::PackedWords blocks_;
    kernels::PackedWords offsets_;
};

} // namespace feature_ext::index
