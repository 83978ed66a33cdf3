// Moves rows between a RowStore and a run. A run has a section for the rows of each bucket, which holds:
//
//     the number of entities, and of rows
//     for each block_rows of the entities: their keys, and how many rows each has
//     for each column outside the key: its values, or its codes in the ValueDictionaries, or a list of its
//     distinct values and an index into that
#pragma once

#include "engine/partition/row_store.h"

namespace feature_ext::engine {

// Arrays that grow to the largest size asked for.
class ScratchColumn {
public:
    ColumnArrays with_room(size_t rows);

private:
    MemoryContext memory_ = CurrentMemoryContext;
    ColumnArrays arrays_{memory_, block_rows};
    size_t capacity_ = block_rows;
};

class SectionWriter {
public:
    explicit SectionWriter(const ValueDictionaries &dictionaries) : dictionaries_(dictionaries) {}

    // Writes a section for each bucket of a grouped store.
    void write(const RowStore &store, RunSet &runs);

private:
    void write_entities(const RowStore &store, size_t first_group, size_t end_group, ByteWriter &out);
    void write_column(const RowStore &store, int column, std::span<const RowId> rows, ByteWriter &out);
    void write_listed(const Dictionary &dictionary, std::span<Datum> codes, ByteWriter &out);

    const ValueDictionaries &dictionaries_;
    ScratchColumn scratch_;
    ScratchColumn list_;
    Vector<Code> index_of_code_; // all zero between sections
    Vector<Code> listed_codes_;
};

class SectionReader {
public:
    // Pass this as `process` for a run that was written after the dictionaries were merged.
    static constexpr int merged_codes = -1;

    SectionReader(const EntityLayout &layout, const ValueDictionaries &dictionaries)
        : dictionaries_(dictionaries), keys_(layout.types.size()) {}

    // Adds the rows of the next section, which `process` wrote. Leaves garbage in the current memory context.
    void read(ByteReader &in, int process, RowStore &store);

private:
    void read_entities(ByteReader &in, int64 entities, RowStore &store);
    void read_column(ByteReader &in, int process, int column, size_t rows, RowStore &store);

    const ValueDictionaries &dictionaries_;
    BatchBuffer keys_;
    ScratchColumn scratch_;
    Vector<Code> listed_codes_;
};

} // namespace feature_ext::engine
