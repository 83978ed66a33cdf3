// The frame of each row of a chunk, for one frame clause. A bound never moves backwards.
#pragma once

#include "window/evaluate/row_walker.h"

namespace feature_ext::window {

class Frames {
public:
    // For the walker's chunk. No chunk may be left out.
    virtual void compute() = 0;
    const kernels::Frame *frames() const { return frames_.data(); }

protected:
    std::array<kernels::Frame, chunk_rows> frames_{};
};

} // namespace feature_ext::window
