// The rows of a sliding frame, oldest first. A row keeps its position for as long as it stays.
#pragma once

#include "kernels/frame.h"
#include "kernels/host.h"

namespace feature_ext::kernels {

// A row leaves with the arguments it came with, unless a function that computes them lies about being stable.
[[noreturn]] inline void fail_unknown_row() {
    fail(Fault::invalid_argument, "an aggregate's argument changed while its row was in the window frame");
}

template <typename T>
class Queue {
public:
    Span positions() const { return positions_; }
    int64_t size() const { return positions_.end - positions_.begin; }
    const T &at(int64_t position) const { return ring_[position & (ring_.size() - 1)]; }

    void push(T value) {
        if (size() == std::ssize(ring_)) [[unlikely]]
            grow();
        ring_[positions_.end++ & (ring_.size() - 1)] = value;
    }

    T pop() {
        if (positions_.empty()) [[unlikely]]
            fail_unknown_row();
        return at(positions_.begin++);
    }

private:
    void grow() {
        Vector<T> larger(std::max<size_t>(ring_.size() * 2, 8), ring_.get_allocator());
        for (int64_t position = positions_.begin; position < positions_.end; ++position)
            larger[position & (larger.size() - 1)] = at(position);
        ring_.swap(larger);
    }

    Vector<T> ring_; // its size is a power of two
    Span positions_{0, 0};
};

} // namespace feature_ext::kernels
