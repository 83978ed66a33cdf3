// Folds a window frame, which EXCLUDE may have cut in parts.
#pragma once

#include "kernels/sliding_fold.h"

namespace feature_ext::kernels {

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
