// Counts the distinct values of a span that only moves forwards, in constant memory. It needs only to know,
// for each row, where its value last occurred and where it occurs next.
#pragma once

#include "kernels/frame.h"
#include "kernels/host.h"

namespace feature_ext::kernels {

class SlidingDistinct {
public:
    static constexpr int64_t never_before = -1;
    static constexpr int64_t never_again = INT64_MAX;

    void reset() { rows_ = {0, 0}; }

    template <typename Previous, typename Next>
    int64_t over(Span rows, const Previous &previous_of, const Next &next_of) {
        if (rows.begin >= rows_.end) {
            rows_ = {rows.begin, rows.begin};
            count_ = 0;
        }
        for (; rows_.begin < rows.begin; ++rows_.begin)
            count_ -= static_cast<int64_t>(next_of(rows_.begin) >= rows_.end);
        for (; rows_.end < rows.end; ++rows_.end) {
            check_interrupts_at(rows_.end);
            count_ += static_cast<int64_t>(previous_of(rows_.end) < rows.begin);
        }
        return count_;
    }

private:
    Span rows_{0, 0};
    int64_t count_ = 0;
};

} // namespace feature_ext::kernels
