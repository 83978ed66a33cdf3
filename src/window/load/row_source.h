// Rows on their way into FeatureWindow, a block at a time.
#pragma once

#include "pg/values.h"

extern "C" {
#include <access/htup_details.h>
}

namespace feature_ext::window {

using Types = std::span<const ValueType>;

// Some rows, by column. By-reference values point to no other memory, but may be compressed or toasted.
struct RowBlock {
    static constexpr int capacity = MaxHeapTuplesPerPage;
    // A source that copies values ends a block early once they take this much.
    static constexpr size_t copied_bytes = size_t{32} * 1024;

    struct Values {
        Datum values[capacity];
        bool nulls[capacity];

        NullableDatum operator[](int row) const { return {values[row], nulls[row]}; }
        void set(int row, NullableDatum value) {
            values[row] = value.value;
            nulls[row] = value.isnull;
        }
    };

    explicit RowBlock(size_t width) : columns(make_array<Values>(CurrentMemoryContext, width), width) {}

    std::span<Values> columns;
    int rows = 0;
};

class RowSource {
public:
    // Fills the block's leading columns with at least one row, or returns false at the end. By-reference
    // values last until the next call.
    virtual bool read(RowBlock &block) = 0;
};

} // namespace feature_ext::window
