// Follows a funnel's steps from each event that starts it, in time events × steps. Limits between steps make
// that events × steps².
#pragma once

#include "kernels/elapsed.h"
#include "kernels/sequence.h"

#include <utility>

namespace feature_ext::kernels {

// One attempt at the funnel: an event for each step that it reaches.
using Chain = std::span<const int32_t>;

// Of two chains that get equally far, the earlier is the better.
inline bool is_better(Chain chain, Chain other) {
    return chain.size() != other.size() ? chain.size() > other.size()
                                        : std::ranges::lexicographical_compare(chain, other);
}

struct FunnelStep {
    Marks events;
    // These two apply to the gap before the step.
    int64_t within = forever;
    Marks excluded = {}; // empty if nothing is
};

class ChainFinder {
public:
    // A chain's last event is at most `within` after its first. If `is_strict`, no two of its events tie.
    ChainFinder(std::span<const FunnelStep> steps, const int64_t *times, int64_t within, bool is_strict)
        : steps_(steps), times_(times), within_(within), is_strict_(is_strict),
          limits_gaps_(std::ranges::any_of(steps, [](const FunnelStep &step) {
              return step.within != forever || !step.excluded.empty();
          })) {}

    // Calls `visit` on the best chain from each start. Chains use only these events, which are ascending
    // positions.
    template <typename Visit>
    void for_each_chain(std::span<const int32_t> events, const Visit &visit) {
        events_ = events;
        if (!limits_gaps_) {
            // The earliest event of each step is never the worse choice.
            follow_all(
                steps_.size(),
                [this](size_t step, size_t at) { return steps_[step].events[events_[at]] != 0; },
                [&](size_t /*start*/) { visit(Chain(chain_)); });
            return;
        }
        // With limits, the earliest event may be a dead end. So for each length, only those events are used
        // that lead that far.
        is_done_.assign(events.size(), 0);
        for (size_t length = steps_.size(); length > 0; --length) {
            find_usable(length);
            follow_all(
                length, [this](size_t step, size_t at) { return is_usable(step, at); },
                [&](size_t start) {
                    if (chain_.size() == length && std::exchange(is_done_[start], 1) == 0)
                        visit(Chain(chain_));
                });
        }
    }

private:
    int64_t time_at(size_t at) const { return times_[events_[at]]; }
    bool is_usable(size_t step, size_t at) const { return usable_[step * events_.size() + at] != 0; }

    // Moves `next` on to the first event that may follow `previous` and passes the test. False if there is
    // none.
    template <typename Test>
    bool advance(size_t &next, size_t previous, const Test &passes) const {
        next = std::max(next, previous + 1);
        while (next < events_.size() && (!passes(next) || (is_strict_ && time_at(next) == time_at(previous))))
            ++next;
        return next < events_.size();
    }

    // From each start, takes the earliest event that suits each step, and then calls `done(start)`.
    template <typename Suits, typename Done>
    void follow_all(size_t length, const Suits &suits, const Done &done) {
        // From a later start, no step can come earlier.
        next_.assign(length, 0);
        for (size_t start = 0; start < events_.size(); ++start) {
            check_interrupts_at(static_cast<int64_t>(start));
            if (!suits(0, start))
                continue;
            chain_.assign(1, events_[start]);
            for (size_t step = 1, previous = start; step < length; previous = next_[step++]) {
                if (!advance(next_[step], previous, [&](size_t at) { return suits(step, at); }) ||
                    elapsed(time_at(start), time_at(next_[step])) > within_)
                    break;
                chain_.push_back(events_[next_[step]]);
            }
            done(start);
        }
    }

    // Marks the events of each step from which the gaps' limits allow a chain up to that length.
    void find_usable(size_t length) {
        const size_t size = events_.size();
        usable_.assign(length * size, 0);
        for (size_t step = length; step-- > 0;) {
            size_t next = 0;
            size_t barrier = 0;
            const auto leads_on = [&](size_t at) {
                const FunnelStep &later = steps_[step + 1];
                if (!advance(next, at, [&](size_t other) { return is_usable(step + 1, other); }))
                    return false;
                barrier = later.excluded.empty() ? size : std::max(barrier, at + 1);
                while (barrier < size && later.excluded[events_[barrier]] == 0)
                    ++barrier;
                return next <= barrier && elapsed(time_at(at), time_at(next)) <= later.within;
            };
            for (size_t at = 0; at < size; ++at) {
                check_interrupts_at(static_cast<int64_t>(at));
                if (steps_[step].events[events_[at]] != 0 && (step + 1 == length || leads_on(at)))
                    usable_[step * size + at] = 1;
            }
        }
    }

    std::span<const FunnelStep> steps_;
    const int64_t *times_;
    int64_t within_;
    bool is_strict_;
    bool limits_gaps_;

    std::span<const int32_t> events_;
    Vector<size_t> next_;
    Vector<int32_t> chain_;
    Marks usable_; // by step, then by index in events_
    Marks is_done_;
};

} // namespace feature_ext::kernels
