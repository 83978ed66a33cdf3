// Folds the frames of a partition's rows, one after another.
#pragma once

#include "kernels/sliding_fold.h"

namespace feature_ext::kernels {

// Folds frames that start with their partition and have no gap.
template <typename Fold>
class GrowingFold {
public:
    using State = typename Fold::State;

    void reset() { *this = {}; }

    template <typename Lift>
    [[gnu::always_inline]] State over(const Frame &frame, const Lift &lift) {
        end_ = std::max(end_, frame.rows.begin);
        // A running frame gains one row a call, which is worth taking without a loop.
        if (end_ + 1 == frame.rows.end) [[likely]]
            return state_ = Fold::combine(state_, lift(end_++));
        for (; end_ < frame.rows.end; ++end_) {
            check_interrupts_at(end_);
            state_ = Fold::combine(state_, lift(end_));
        }
        return state_;
    }

private:
    int64_t end_ = 0;
    State state_{};
};

// Folds frames of any shape.
template <typename Fold>
class FrameFold {
public:
    using State = typename Fold::State;

    explicit FrameFold(Fold fold = {}) : fold_(fold), first_(fold), after_gap_(fold) {}

    void reset() {
        first_.reset();
        after_gap_.reset();
    }

    template <typename Lift>
    [[gnu::always_inline]] State over(const Frame &frame, const Lift &lift) {
        if (frame.gap.empty()) [[likely]]
            return first_.over(frame.rows, lift);
        return around_gap(frame, lift);
    }

private:
    template <typename Lift>
    [[gnu::noinline]] State around_gap(const Frame &frame, const Lift &lift) {
        State state = frame.before_gap().empty() ? State{} : first_.over(frame.before_gap(), lift);
        if (frame.row_in_gap())
            state = fold_.combine(state, lift(frame.row));
        return frame.after_gap().empty() ? state
                                         : fold_.combine(state, after_gap_.over(frame.after_gap(), lift));
    }

    [[no_unique_address]] Fold fold_;
    SlidingFold<Fold> first_;
    SlidingFold<Fold> after_gap_;
};

} // namespace feature_ext::kernels
