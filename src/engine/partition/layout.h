// Describes the rows that an EntitySource groups: their types, their key and their expected size.
#pragma once

#include "engine/vector/entity_key.h"

extern "C" {
#include <nodes/bitmapset.h>
}

namespace feature_ext::engine {

struct EntityLayout {
    // Enough rows to spread the cost of starting a batch; few enough to stay in the processor's cache.
    static constexpr int64 usual_batch_rows = 1024;

    Types types;     // of the input's columns
    int batch_width; // the number of input columns plus the number of result columns
    EntityKey *key;
    const Bitmapset *coded; // the by-value columns that are worth a dictionary; all others get one anyway
    size_t bytes_per_row;   // the memory that a row takes while its batch is evaluated
    double expected_rows;

    // Returns the part of the key whose dictionary can supply the column's values, or -1. That works only if
    // equal keys have the same bytes, which 1.0 and 1.00 do not.
    int key_part_of(int column) const {
        const auto parts = key->parts();
        const auto found = std::ranges::find_if(parts, [column](const EntityKey::Part &part) {
            return part.column == column && part.equality.compares_images();
        });
        return found != parts.end() ? static_cast<int>(found - parts.begin()) : -1;
    }

    bool needs_dictionary(int column) const {
        return key_part_of(column) < 0 && (!types[column].by_value || bms_is_member(column, coded));
    }

    // Makes the context for one batch at a time. Its first block survives resets, and is large enough for
    // most batches.
    MemoryContext new_batch_memory() const {
        const size_t usual = std::min(2 * usual_batch_rows * bytes_per_row, get_hash_memory_limit() / 8);
        const size_t first_block = MAXALIGN(std::clamp<size_t>(usual, BLCKSZ, ALLOCSET_DEFAULT_MAXSIZE));
        return AllocSetContextCreate(CurrentMemoryContext, "feature_ext batch", first_block,
                                     ALLOCSET_DEFAULT_INITSIZE, ALLOCSET_DEFAULT_MAXSIZE);
    }
};

} // namespace feature_ext::engine
