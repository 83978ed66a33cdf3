// Boundaries cut a partition's rows into windows. These find where the latest few windows begin, for rows or
// times that only move forwards, in amortised constant time and constant memory.
#pragma once

#include "kernels/calendar.h"

namespace feature_ext::kernels {

// A window holds the times after one boundary, up to and including the next.
class RecentPeriods {
public:
    RecentPeriods(Calendar &calendar, int64_t windows) : calendar_(&calendar), windows_(windows) {}

    void start_at(int64_t row) {
        begin_ = row;
        closes_at_ = INT64_MIN;
    }

    // The first row of the latest windows at the time `now`. The rows before `end` must not be later than
    // that.
    template <typename TimeOf>
    int64_t begin_at(int64_t now, int64_t end, const TimeOf &time_of) {
        if (now > closes_at_) {
            // Ticks come one boundary after another, which needs no search.
            const bool is_next = closes_at_ != INT64_MIN && now == calendar_->time_of(number_ + 1);
            number_ = is_next ? number_ + 1 : calendar_->number_of(now);
            closes_at_ = is_next ? now : calendar_->time_of(number_);
            if (begin_ < end)
                leave_rows_up_to(calendar_->time_of(number_ - windows_), end, time_of);
        }
        return begin_;
    }

private:
    template <typename TimeOf>
    void leave_rows_up_to(int64_t time, int64_t end, const TimeOf &time_of) {
        for (; begin_ < end && time_of(begin_) <= time; ++begin_)
            check_interrupts_at(begin_);
    }

    Calendar *calendar_;
    int64_t windows_;
    int64_t begin_ = 0;
    int64_t number_ = 0; // of the boundary that closes the current window
    int64_t closes_at_ = INT64_MIN;
};

// Windows whose first rows the caller marks.
class RecentRuns {
public:
    explicit RecentRuns(int64_t windows) : windows_(windows) {}

    void start_at(int64_t row) {
        begin_ = row_ = row;
        spanned_ = 1;
    }

    // `opens(row)` tells whether a row is the first of a window. It is not asked about the partition's first.
    template <typename Opens>
    int64_t begin_at(int64_t row, const Opens &opens) {
        while (row_ < row) {
            check_interrupts_at(row_);
            spanned_ += static_cast<int64_t>(opens(++row_));
        }
        while (spanned_ > windows_) {
            check_interrupts_at(begin_);
            spanned_ -= static_cast<int64_t>(opens(++begin_));
        }
        return begin_;
    }

private:
    int64_t windows_;
    int64_t begin_ = 0;
    int64_t row_ = 0;
    int64_t spanned_ = 1; // windows, from begin_ to row_
};

} // namespace feature_ext::kernels
