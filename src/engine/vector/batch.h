// The unit of work: some rows, by column.
#pragma once

#include "engine/vector/column.h"

#include <optional>

namespace feature_ext {
class TempFile;
}

namespace feature_ext::engine {

using Types = std::span<const ValueType>;

struct Batch {
    // Long loops over arrays look for a cancel request once in this many rows.
    static constexpr int64 rows_between_interrupts = 1 << 16;

    int64 rows = 0;
    Vector<Column> columns;
    // The position of the first row in the input (scan/divided_scan.h). Only a DividedScan sets it.
    int64 position = 0;

    // The members below are set only if the batch holds whole entities, as those of an EntitySource do. For
    // each entity, `entity_ends` has the row after its last.
    std::span<const int64> entity_ends;

    // Set if the batch is too large for arrays. Whatever takes space for each row then goes to this file.
    TempFile *pages = nullptr;
    size_t spare_bytes = 0; // the memory that sorts and by-reference results may use

    MemoryContext memory = nullptr; // lasts as long as the batch
    uint64 number = 0;              // identifies the batch, for whatever caches results for it
    // The dictionaries outlast many batches, and so have a context and a number of their own.
    MemoryContext dictionary_memory = nullptr;
    uint64 dictionary_number = 0;

    // These two are for EMIT. The first is false if a window function may evaluate a row several times or not
    // at all, as it does for ticks. The second is set if the batch has rows for ticks, and is NULL on its
    // events.
    bool evaluates_each_row_once = true;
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

} // namespace feature_ext::engine
