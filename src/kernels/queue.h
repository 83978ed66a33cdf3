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
            resize(std::max<size_t>(ring_.size() * 2, 8));
        ring_[positions_.end++ & (ring_.size() - 1)] = value;
    }

    T pop() {
        if (positions_.empty()) [[unlikely]]
            fail_unknown_row();
        // Each category has a queue, and they must not all stay as long as their longest burst.
        if (ring_.size() > 64 && size() * 4 < std::ssize(ring_)) [[unlikely]]
            resize(ring_.size() / 2);
        return at(positions_.begin++);
    }

private:
    void resize(size_t capacity) {
        Vector<T> resized(capacity, ring_.get_allocator());
        for (int64_t position = positions_.begin; position < positions_.end; ++position)
            resized[position & (capacity - 1)] = at(position);
        ring_.swap(resized);
    }

    Vector<T> ring_; // its size is a power of two
    Span positions_{0, 0};
};

} // namespace feature_ext::kernels
