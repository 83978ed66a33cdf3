// Finds the chain of events that gets furthest through a funnel's steps, in time events × steps.
#pragma once

#include "kernels/elapsed.h"
#include "kernels/sequence.h"

namespace feature_ext::kernels {

class FurthestChain {
public:
    // A chain's last event is at most `within` after its first.
    FurthestChain(std::span<const Marks> steps, const int64_t *times, int64_t within)
        : steps_(steps), times_(times), within_(within) {}

    void reset() { best_.clear(); }

    // Looks for chains that use only these events, which are ascending positions.
    void consider(std::span<const int32_t> events) {
        // From a later start, no step can come earlier.
        next_.assign(steps_.size(), 0);
        for (size_t start = 0; start < events.size(); ++start) {
            check_interrupts_at(static_cast<int64_t>(start));
            if (steps_.front()[events[start]] == 0)
                continue;
            follow(events, start);
            if (chain_.size() > best_.size() || (chain_.size() == best_.size() && chain_ < best_))
                best_.swap(chain_);
        }
    }

    // Its event for each step that it reaches. Of chains that get equally far, it is the earliest.
    std::span<const int32_t> best() const { return best_; }

private:
    void follow(std::span<const int32_t> events, size_t start) {
        chain_.assign(1, events[start]);
        size_t previous = start;
        for (size_t step = 1; step < steps_.size(); ++step) {
            size_t &next = next_[step];
            next = std::max(next, previous + 1);
            while (next < events.size() && steps_[step][events[next]] == 0)
                ++next;
            if (next == events.size() || elapsed(times_[events[start]], times_[events[next]]) > within_)
                return;
            chain_.push_back(events[next]);
            previous = next;
        }
    }

    std::span<const Marks> steps_;
    const int64_t *times_;
    int64_t within_;
    Vector<size_t> next_;
    Vector<int32_t> chain_;
    Vector<int32_t> best_;
};

} // namespace feature_ext::kernels
