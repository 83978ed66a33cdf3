// The interface through which windows, as-of joins and journeys get their rows, in batches of whole entities.
// An entity is all the rows that have one value of a key, such as a user.
#pragma once

#include "engine/vector/batch.h"

namespace feature_ext::engine {

class EntitySource {
public:
    struct Statistics {
        size_t peak_memory = 0;
        size_t peak_disk = 0;
        int64 spilled_runs = 0;
        int64 paged_entities = 0;
    };

    // Call this before the first batch. Calling it again restarts the scan.
    virtual void start() = 0;
    // Returns the next batch, or null at the end. Each entity is in one batch of one process, and its rows
    // are in the order of a serial scan. The batch, and all else in its memory context, lasts until the next
    // call.
    virtual Batch *next() = 0;
    // Gives a temporary file to a batch that is in memory, when its results turn out not to fit beside it.
    virtual void move_results_to_disk(Batch &batch) = 0;
    // Releases all memory and files.
    virtual void close() = 0;

    virtual Statistics statistics() = 0;
};

} // namespace feature_ext::engine
