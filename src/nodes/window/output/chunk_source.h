// The interface through which the OutputBuilder gets its rows, a chunk at a time, and the calls to evaluate
// for them. An Ordering supplies them in a plain query, and a TickStream if EMIT makes ticks.
#pragma once

#include "nodes/window/evaluate/evaluator.h"

namespace feature_ext::window {

class ChunkSource {
public:
    struct Call {
        int column; // of its result, in the scan tuple
        Evaluator *evaluator;
        const kernels::Frame *frames; // by row of the current chunk
    };

    struct Chunk {
        const Batch *batch = nullptr;
        int64 first_row = 0;
        int rows = 0;
    };

    virtual std::span<const Call> calls() const = 0;
    // Asks for a column that is not the result of one of calls(). Call it before begin().
    virtual void carry(int column) = 0;

    virtual void begin(Batch &batch) = 0;
    // Returns the next chunk, or one with no rows at the end of the batch.
    virtual Chunk next() = 0;
    // Call this before reading a carried column of the current chunk.
    virtual void load(int /*column*/) {}
};

} // namespace feature_ext::window
