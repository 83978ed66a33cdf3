// Frames computes the frame of each row of a chunk, for one frame clause. A bound never moves backwards.
#pragma once

#include "nodes/window/evaluate/row_walker.h"

namespace feature_ext::window {

// An instant at which EMIT wants results, though the batch has no row for it.
struct Tick {
    int64 time;
    // The end of the events that are not later than the tick. The partition has at least one such event.
    int64 events_end;
    kernels::Span partition;
    uint16 chunk_row; // the tick's row in its chunk of output
    bool is_first;    // whether it is the first tick of its partition
};

using Ticks = std::span<const Tick>;

class Frames {
public:
    // Computes the frames of the RowWalker's current chunk. No chunk may be left out.
    virtual void compute() = 0;
    const kernels::Frame *frames() const { return frames_.data(); }

    // Sets frames[tick.chunk_row] for each tick, as rows of the walker's batch. These frames have no gap. The
    // method is independent of compute().
    virtual void compute_at_ticks(Ticks ticks, kernels::Frame *frames) = 0;

protected:
    std::array<kernels::Frame, chunk_rows> frames_{};
};

} // namespace feature_ext::window
