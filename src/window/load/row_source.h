// Rows on their way into FeatureWindow, a block at a time.
#pragma once

#include "pg/values.h"

extern "C" {
#include <access/htup_details.h>
}

namespace feature_ext::window {

using Types = std::span<const ValueType>;

// Moves the items at these ascending places to the front.
template <typename Item>
void keep_places(Item *items, std::span<const uint16> places) {
    for (size_t at = 0; at < places.size(); ++at)
        items[at] = items[places[at]];
}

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
        void keep(std::span<const uint16> places) {
            keep_places(values, places);
            keep_places(nulls, places);
        }
    };

    explicit RowBlock(size_t width) : columns(make_array<Values>(CurrentMemoryContext, width), width) {}

    std::span<Values> columns;
    int rows = 0;
};

// Tells by one column which rows are wanted.
class Sieve {
public:
    // Lists them in `places`.
    virtual std::span<const uint16> choose(const RowBlock::Values &column, int rows, uint16 *places) = 0;
};

class RowSource {
public:
    // Fills the block's leading columns with at least one row, or returns false at the end. By-reference
    // values last until the next call.
    virtual bool read(RowBlock &block) = 0;

    // Lets the source drop the rows that fail the sieve before it does any more work on them. True if it
    // will drop them all. A null sieve ends that.
    virtual bool sift(Sieve * /*sieve*/, int /*column*/) { return false; }
};

} // namespace feature_ext::window
