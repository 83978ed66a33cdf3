// Sorts the rows of each entity in a batch. Rows that tie stay in input order.
#pragma once

#include "engine/sort/sort_key.h"

namespace feature_ext::engine {

struct SortedBatch {
    Batch *batch;
    bool reordered;
    Column origin; // if reordered: the number that each row had in the input
};

// The sorted batch has only `columns`, which must include those of the keys. Allocates in the current memory
// context.
SortedBatch sort_batch(Batch &batch, Types types, std::span<const SortKey> keys,
                       std::span<const int> columns);

} // namespace feature_ext::engine
