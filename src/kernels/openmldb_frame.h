// OpenMLDB's frame clause: its text, and the rows that it picks.
#pragma once

#include "kernels/frame.h"
#include "kernels/host.h"

#include <optional>
#include <span>
#include <string_view>

namespace feature_ext::kernels {

struct OpenmldbFrame {
    static constexpr int64_t endless = INT64_MAX;

    struct Bound {
        int64_t amount = 0; // rows or milliseconds before the current row
        bool is_open = false;
        bool operator==(const Bound &) const = default;
    };

    bool by_time = false; // ROWS_RANGE
    bool has_duration = false;
    Bound start;
    Bound end;
    int64_t max_size = endless;
    bool excludes_current_time = false;
    bool excludes_current_row = false;
    bool excludes_primary_rows = false; // INSTANCE_NOT_IN_WINDOW

    bool operator==(const OpenmldbFrame &) const = default;

    // Whether rows may be left out between the current row and the rest of the frame.
    bool skips_rows() const { return excludes_current_time || excludes_primary_rows; }
    bool has_current_row() const {
        return !excludes_current_row && end == Bound{} && start != Bound{0, true};
    }
    // A frame that skips the same rows, but has no bounds. lag counts rows in this.
    OpenmldbFrame unbounded() const {
        return {false, false, {endless}, {}, endless, excludes_current_time, false, excludes_primary_rows};
    }
};

struct ParsedFrame {
    OpenmldbFrame frame;
    const char *error = nullptr;
    size_t error_word = 0; // may be one past the last
};

// Parses a frame clause. The words start with ROWS or ROWS_RANGE, in any case.
ParsedFrame parse_openmldb_frame(std::span<const std::string_view> words);

// The milliseconds that a word such as 7d stands for.
std::optional<int64_t> parse_duration(std::string_view word);

// Finds the frames of a partition's rows, one after another. The rows are sorted by time with NULLs last,
// except that with excludes_primary_rows all primary rows come after the others.
class OpenmldbFrameFinder {
public:
    // A time counts units of `unit_microseconds`.
    OpenmldbFrameFinder(const OpenmldbFrame &clause, int64_t unit_microseconds);

    // `time_of(row)` gives an optional integer. `is_primary` matters only with excludes_primary_rows.
    template <typename TimeOf>
    Frame next(int64_t row, Span partition, bool is_primary, const TimeOf &time_of) {
        if (row == partition.begin)
            start_at(row);
        if (!clause_.excludes_primary_rows) {
            earlier_end_ = row;
        } else if (!is_primary) {
            earlier_end_ = row + 1;
            return {row, partition, {partition.begin, partition.begin}, {0, 0}, false};
        }

        if (const std::optional<int64_t> now = time_of(row))
            move_bounds(*now, time_of);
        else
            begin_ = end_ = earlier_end_;

        const int64_t room = clause_.max_size - (has_current_row_ ? 1 : 0);
        const int64_t begin = std::min(std::max(begin_, end_ - room), end_);
        if (!has_current_row_)
            return {row, partition, {begin, end_}, {0, 0}, false};
        if (!clause_.skips_rows())
            return {row, partition, {begin, row + 1}, {0, 0}, false};
        return {row, partition, {begin, row + 1}, {end_, row + 1}, true};
    }

    // The frame of an instant that follows the rows before `end`, and is no row itself. It serves in place of
    // next(), for a clause that excludes nothing.
    template <typename TimeOf>
    Span at_instant(int64_t now, int64_t end, const TimeOf &time_of) {
        earlier_end_ = end;
        move_bounds(now, time_of);
        return {std::min(std::max(begin_, end_ - clause_.max_size), end_), end_};
    }

    // The greatest and least distance of a row in the frame, in rows or in the time's own unit.
    int64_t farthest() const { return farthest_; }
    int64_t nearest() const { return nearest_; }

    void start_at(int64_t row) { earlier_end_ = kept_end_ = begin_ = end_ = row; }

private:
    template <typename Test>
    static void advance(int64_t &position, int64_t limit, const Test &passes) {
        for (; position < limit && passes(position); ++position)
            check_interrupts_at(position);
    }

    template <typename TimeOf>
    void move_bounds(int64_t now, const TimeOf &time_of) {
        if (!clause_.skips_rows())
            kept_end_ = earlier_end_;
        advance(kept_end_, earlier_end_, [&](int64_t other) {
            const std::optional<int64_t> time = time_of(other);
            return time.has_value() && (clause_.excludes_current_time ? *time < now : *time <= now);
        });

        const auto distance = [&](int64_t other) {
            int64_t age = 0;
            if (!clause_.by_time)
                return kept_end_ - other;
            return __builtin_sub_overflow(now, time_of(other).value_or(now), &age) ? OpenmldbFrame::endless
                                                                                   : age;
        };
        advance(begin_, kept_end_, [&](int64_t other) { return distance(other) > farthest_; });
        if (nearest_ == 0)
            end_ = kept_end_;
        advance(end_, kept_end_, [&](int64_t other) { return distance(other) >= nearest_; });
    }

    OpenmldbFrame clause_;
    bool has_current_row_;
    int64_t farthest_;
    int64_t nearest_;

    int64_t earlier_end_ = 0; // the end of the rows that can be in the frame, besides the current one
    int64_t kept_end_ = 0;    // the end of those among them whose time is not too late
    int64_t begin_ = 0;
    int64_t end_ = 0;
};

} // namespace feature_ext::kernels
