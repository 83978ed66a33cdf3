// time_between_previous_match and time_between_next_match (ts, condition, unit).
#pragma once

#include "functions/natural_frame.h"
#include "functions/window_arguments.h"
#include "kernels/frame_search.h"

namespace feature_ext {

template <kernels::Direction direction>
class TimeBetween {
public:
    explicit TimeBetween(const WindowFunc *call) : function_(call->winfnoid), time_type_(call) {
        const auto *unit = static_cast<const Const *>(list_nth(call->args, unit_argument));
        unit_is_fixed_ = IsA(unit, Const) && !unit->constisnull;
        if (unit_is_fixed_)
            unit_ = parse_time_unit(unit->constvalue);
    }

    NaturalFrame natural_frame() const {
        return direction == kernels::Direction::backward ? NaturalFrame::backward : NaturalFrame::forward;
    }

    void reset() { nearest_.reset(); }

    template <typename Rows>
    [[gnu::always_inline]] NullableDatum at(const kernels::Frame &frame, Rows &rows) {
        const kernels::Verdict match = nearest_.in(frame, [&rows](int64 position) {
            const NullableDatum time = rows.argument(time_argument, position);
            return kernels::Verdict{is_match(time, rows.argument(condition_argument, position)),
                                    static_cast<int64>(time.value)};
        });
        if (!unit_is_fixed_) [[unlikely]] {
            const NullableDatum unit = rows.argument(unit_argument, frame.row);
            if (unit.isnull)
                return null_datum;
            unit_ = parse_time_unit(unit.value);
        }
        const NullableDatum now = rows.argument(time_argument, frame.row);
        if (now.isnull) [[unlikely]]
            return null_datum;

        // With no match the row is measured against itself, which saves a branch that is hard to predict.
        const Datum then = kernels::select(match.matches, match.value, static_cast<int64>(now.value));
        const int64 result = kernels::whole_units(time_type_.elapsed(then, now.value), unit_);
        return {integer_result(function_, result, "Use a larger unit."), !match.matches};
    }

    // Computes the `wanted` rows in one loop, for frames that run from `begin` to the current row. Returns
    // the first row that it could not compute, from which the caller goes on with at().
    template <typename Rows>
    requires(direction == kernels::Direction::backward) [[gnu::always_inline]] int64
        run(kernels::Span wanted, int64 begin, const Rows &rows, Datum *values, bool *nulls) {
        kernels::LastMatch &search = nearest_.search();
        if (!unit_is_fixed_ || !search.is_next(wanted.begin, begin) || !time_type_.is_plain(search.value()))
            return wanted.begin;
        const auto loop = [&](kernels::TimeUnit unit) __attribute__((always_inline)) {
            int64 row = wanted.begin;
            for (; row < wanted.end; ++row) {
                const NullableDatum time = rows.argument(time_argument, row);
                if (time.isnull || !time_type_.is_plain(time.value)) [[unlikely]]
                    break;
                const auto now = static_cast<int64>(time.value);
                const kernels::Verdict match =
                    search.add(row, begin, {is_match(time, rows.argument(condition_argument, row)), now});
                const int64 result = kernels::whole_units(now - match.value, unit);
                if (result != static_cast<int32>(result)) [[unlikely]]
                    break;
                values[row - wanted.begin] = Int32GetDatum(static_cast<int32>(result));
                nulls[row - wanted.begin] = !match.matches;
            }
            return row;
        };
        using enum kernels::TimeUnit;
        return unit_ == seconds   ? loop(seconds)
               : unit_ == minutes ? loop(minutes)
               : unit_ == hours   ? loop(hours)
                                  : loop(days);
    }

private:
    enum { time_argument, condition_argument, unit_argument };

    Oid function_;
    TimeType time_type_;
    bool unit_is_fixed_;
    kernels::TimeUnit unit_ = kernels::TimeUnit::seconds;
    kernels::NearestMatch<direction> nearest_;
};

} // namespace feature_ext
