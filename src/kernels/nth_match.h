// Counts matching rows outwards from the current row, in constant memory however many are counted.
#pragma once

#include "kernels/frame_search.h"

namespace feature_ext::kernels {

// The n-th row of a span, from 1: backward from its end, or forward from its start.
template <Direction direction>
int64_t nth_row(Span rows, int64_t n) {
    if (n > rows.size())
        return no_row;
    return direction == Direction::backward ? rows.end - n : rows.begin + n - 1;
}

// The same, counting only rows that pass a test, in a span that only moves forwards. It takes amortised
// constant time, except that a change of n costs the distance between the two answers.
template <Direction direction>
class NthMatch {
public:
    void reset() { *this = {}; }

    template <typename Test>
    int64_t in(Span rows, int64_t n, const Test &test) {
        if (rows.empty())
            return no_row;
        const auto count = [&test](int64_t position) {
            check_interrupts_at(position);
            return static_cast<int64_t>(test(position));
        };
        if (rows.begin >= counted_.end) {
            counted_ = {rows.begin, rows.begin};
            matches_ = 0;
        }
        while (counted_.begin < rows.begin)
            matches_ -= count(counted_.begin++);
        return direction == Direction::backward ? from_end(rows, n, count) : from_start(rows, n, count);
    }

    // After in() has returned no_row for a span that is not empty, the number of its rows that match.
    int64_t matches() const { return matches_; }

private:
    // Each widens the counted rows until they hold n matches, then trims them until the n-th is at the edge.
    template <typename Count>
    int64_t from_end(Span rows, int64_t n, const Count &count) {
        while (counted_.end < rows.end)
            matches_ += count(counted_.end++);
        while (matches_ < n && counted_.begin > rows.begin)
            matches_ += count(--counted_.begin);
        for (; matches_ >= n && !counted_.empty(); ++counted_.begin) {
            const int64_t at_edge = count(counted_.begin);
            if (matches_ - at_edge < n)
                return counted_.begin;
            matches_ -= at_edge;
        }
        return no_row;
    }

    template <typename Count>
    int64_t from_start(Span rows, int64_t n, const Count &count) {
        while (matches_ < n && counted_.end < rows.end)
            matches_ += count(counted_.end++);
        for (; matches_ >= n && !counted_.empty(); --counted_.end) {
            const int64_t at_edge = count(counted_.end - 1);
            if (matches_ - at_edge < n)
                return counted_.end - 1;
            matches_ -= at_edge;
        }
        return no_row;
    }

    Span counted_{0, 0};
    int64_t matches_ = 0; // among the counted rows
};

// The n-th matching row of a whole frame, from its start.
class NthMatchInFrame {
public:
    void reset() { *this = {}; }

    template <typename Test>
    int64_t in(const Frame &frame, int64_t n, const Test &test) {
        if (frame.gap.empty())
            return before_gap_.in(frame.rows, n, test);
        if (const Span rows = frame.before_gap(); !rows.empty()) {
            if (const int64_t found = before_gap_.in(rows, n, test); found != no_row)
                return found;
            n -= before_gap_.matches();
        }
        if (frame.row_in_gap() && test(frame.row) && --n == 0)
            return frame.row;
        return after_gap_.in(frame.after_gap(), n, test);
    }

private:
    NthMatch<Direction::forward> before_gap_;
    NthMatch<Direction::forward> after_gap_;
};

} // namespace feature_ext::kernels
