// Chooses the first or last touch of a frame among those that have not expired.
#pragma once

#include "kernels/elapsed.h"
#include "kernels/frame_search.h"
#include "kernels/time_index.h"

namespace feature_ext::kernels {

// Cuts divide the partition into segments, and a touch counts only in its own.
template <End end>
class TouchInSegment {
public:
    void reset() { *this = {}; }

    // `starts_segment(position)` says whether a cut lies between that row and the one before it.
    template <typename IsTouch, typename StartsSegment>
    int64_t in(Frame frame, const IsTouch &is_touch, const StartsSegment &starts_segment) {
        Span &rows = frame.rows;
        if (cut_behind_.in({rows.begin + 1, frame.row + 1}, starts_segment).matches)
            rows.begin = cut_behind_.position();
        if (cut_ahead_.in({frame.row + 1, rows.end}, starts_segment).matches)
            rows.end = cut_ahead_.position();
        return rows.empty() ? no_row : touch_.in(frame, is_touch);
    }

private:
    LastMatch cut_behind_;
    FirstMatch cut_ahead_;
    OutermostMatch<end> touch_;
};

// A touch counts if its time is at most a timeout before or after the current row's.
//
// While times only rise, or only fall, those touches are a span that moves forwards, which takes constant
// memory. Each partition is taken to rise until it shows otherwise, then to fall, and only then is it
// indexed.
template <End end>
class TouchInTime {
public:
    // Bounds the index, to about 12 MB.
    static constexpr int64_t most_unordered_touches = 100'000;

    void reset() { start_over(Order::rising); }

    // `touch(position)` gives a Verdict on whether the row is a touch, whose value is its time.
    template <typename Touch>
    int64_t in(const Frame &frame, int64_t now, int64_t timeout, const Touch &touch) {
        const TimeRange times = around(now, timeout);
        while (order_ != Order::none) {
            // The complement turns falling times into rising ones, and cannot overflow.
            const bool falls = order_ == Order::falling;
            const TimeRange rising_times = falls ? TimeRange{~times.latest, ~times.earliest} : times;
            const auto rising_touch = [&](int64_t position) {
                const Verdict verdict = touch(position);
                return Verdict{verdict.matches, falls ? ~verdict.value : verdict.value};
            };
            if (keeps_rising(frame.rows, rising_times, rising_touch))
                return among_rising(frame, rising_times, rising_touch);
            start_over(falls ? Order::none : Order::falling);
        }
        return among_unordered(frame, times, touch);
    }

private:
    enum class Order { rising, falling, none };

    static TimeRange around(int64_t now, int64_t timeout) {
        TimeRange times{};
        if (timeout == forever || __builtin_sub_overflow(now, timeout, &times.earliest))
            times.earliest = ~forever;
        if (timeout == forever || __builtin_add_overflow(now, timeout, &times.latest))
            times.latest = forever;
        return times;
    }

    void start_over(Order order) {
        if (order_ == Order::none)
            index_.clear();
        order_ = order;
        next_ = 0;
        rising_ = {};
    }

    template <typename Touch>
    bool keeps_rising(Span rows, TimeRange times, const Touch &touch) {
        if (times.earliest < rising_.times.earliest || times.latest < rising_.times.latest)
            return false;
        rising_.times = times;
        for (next_ = std::max(next_, rows.begin); next_ < rows.end; ++next_) {
            check_interrupts_at(next_);
            if (const Verdict verdict = touch(next_); verdict.matches) {
                if (verdict.value < rising_.latest_touch)
                    return false;
                rising_.latest_touch = verdict.value;
            }
        }
        return true;
    }

    template <typename Touch>
    int64_t among_rising(Frame frame, TimeRange times, const Touch &touch) {
        rising_.first_not_early.in(frame.rows, [&](int64_t position) {
            const Verdict verdict = touch(position);
            return verdict.matches && verdict.value >= times.earliest;
        });
        frame.rows.begin = rising_.first_not_early.position();
        rising_.first_late.in(frame.rows, [&](int64_t position) {
            const Verdict verdict = touch(position);
            return verdict.matches && verdict.value > times.latest;
        });
        frame.rows.end = rising_.first_late.position();
        return rising_.touch.in(frame, touch);
    }

    template <typename Touch>
    int64_t among_unordered(const Frame &frame, TimeRange times, const Touch &touch) {
        int64_t departed = index_.count_before(frame.rows.begin);
        if (departed > index_.size() / 2) {
            index_.clear();
            departed = next_ = 0;
        }
        for (next_ = std::max(next_, frame.rows.begin); next_ < frame.rows.end; ++next_) {
            check_interrupts_at(next_);
            if (const Verdict verdict = touch(next_); verdict.matches)
                index_.add(next_, verdict.value);
            if (index_.size() - departed > most_unordered_touches)
                fail(Fault::invalid_argument, "attribution with a timeout over more than 100000 touches "
                                              "needs a window that is ordered by "
                                              "the time, and a constant timeout");
        }
        return search_parts<end>(frame, [&](size_t, Span rows) { return index_.find(end, rows, times); });
    }

    struct Rising {
        TimeRange times{~forever, ~forever};
        int64_t latest_touch = ~forever;
        FirstMatch first_not_early;
        FirstMatch first_late;
        OutermostMatch<end> touch;
    };

    Order order_ = Order::rising;
    int64_t next_ = 0; // the first row not yet checked for order, or not yet indexed
    Rising rising_;
    TimeIndex index_;
};

} // namespace feature_ext::kernels
