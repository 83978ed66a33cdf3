// The unit of work: the rows of some whole entities, by column.
#pragma once

#include "window/dictionary.h"

namespace feature_ext::window {

class PageFile;

// A column whose values are read from disk or computed on demand. A by-reference value outlasts the next
// three reads.
class ValueSource {
public:
    virtual NullableDatum read(int64 row) = 0;
};

// Hot loops copy this into a local, so that it lives in registers.
struct Column {
    const Datum *values = nullptr;
    const bool *nulls = nullptr;
    ValueSource *source = nullptr; // instead of the arrays

    // If the values came out of a dictionary.
    const Code *codes = nullptr;
    const Dictionary *dictionary = nullptr;

    NullableDatum operator[](int64 row) const {
        if (source != nullptr) [[unlikely]]
            return source->read(row);
        return {values[row], nulls[row]};
    }
};

// The arrays of a column that is being made.
struct ColumnArrays {
    ColumnArrays(MemoryContext memory, int64 rows)
        : values(make_array<Datum>(memory, rows)), nulls(make_array<bool>(memory, rows)) {}

    void set(int64 row, NullableDatum value) const {
        values[row] = value.value;
        nulls[row] = value.isnull;
    }
    Column column() const { return {values, nulls}; }

    Datum *values;
    bool *nulls;
};

struct Batch {
    // Long loops over arrays look for a cancel request once in this many rows.
    static constexpr int64 rows_between_interrupts = 1 << 16;

    int64 rows = 0;
    std::span<const int64> entity_ends;
    bool may_be_last = true; // false only if this process is sure to get another batch
    Vector<Column> columns;  // numbered like the node's scan tuple

    // Set if the batch is too large for arrays. Whatever takes space for each row then goes to this file.
    PageFile *pages = nullptr;
    size_t spare_bytes = 0; // for sorts and by-reference results

    MemoryContext memory = nullptr; // lasts as long as the batch
    uint64 number = 0;              // tells whether something cached is of this batch
    // The same two for the dictionaries, which outlast many batches.
    MemoryContext dictionary_memory = nullptr;
    uint64 dictionary_number = 0;

    // For EMIT. The first is false if rows are evaluated more than once, or not at all, with ticks between.
    // The second is set if ticks are rows of the batch, and is NULL on the others.
    bool has_rows_in_turn = true;
    const Column *tick_times = nullptr;

    bool resident() const { return pages == nullptr; }
};

// Calls `step(row)` for each row, in a way that can be cancelled.
template <typename Step>
void for_each_row(int64 rows, const Step &step) {
    for (int64 begin = 0; begin < rows; begin += Batch::rows_between_interrupts) {
        CHECK_FOR_INTERRUPTS();
        const int64 end = std::min(rows, begin + Batch::rows_between_interrupts);
        for (int64 row = begin; row < end; ++row)
            step(row);
    }
}

} // namespace feature_ext::window
