// The six attribution functions (ts, label, channel_value, ...): a first or last touch, and a way to expire.
#pragma once

#include "functions/natural_frame.h"
#include "functions/window_arguments.h"
#include "functions/window_results.h"
#include "kernels/attribution.h"

extern "C" {
#include <nodes/nodeFuncs.h>
#include <utils/builtins.h>
}

namespace feature_ext {

// Reads the arguments that all attribution functions share, and builds their result.
class Touches {
public:
    enum { time_argument, label_argument, channel_argument, expiry_argument, exp_before_argument };

    // Types that have no overload of their own arrive through a catch-all, to be refused here.
    explicit Touches(const WindowFunc *call) : function_(call->winfnoid), time_type_(call), result_(call) {
        constexpr int value_field = 1;
        const Oid type =
            getBaseType(exprType(static_cast<const Node *>(list_nth(call->args, channel_argument))));
        if (type != result_.type_of(value_field))
            ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                    errmsg("channel value of %s cannot be of type %s", get_func_name(function_),
                           format_type_be(type)),
                    errhint("Cast it to text, a number, boolean, date, timestamp, timestamptz or uuid."));
    }

    template <typename Rows>
    static bool is_touch(Rows &rows, int64 position) {
        return !rows.argument(channel_argument, position).isnull &&
               !rows.argument(time_argument, position).isnull;
    }

    template <typename Rows>
    NullableDatum credit(Rows &rows, int64 touch, int64 current_row) const {
        if (touch == kernels::no_row)
            return null_datum;
        const NullableDatum time = rows.argument(time_argument, touch);
        const NullableDatum channel = rows.argument(channel_argument, touch);
        return result_.of(
            {rows.argument(label_argument, current_row), channel, time, not_null(Float8GetDatum(1))});
    }

    Oid function() const { return function_; }
    int64 microseconds(Datum time) const { return time_type_.microseconds(time); }

private:
    Oid function_;
    TimeType time_type_;
    CompositeResult<4> result_;
};

template <kernels::End end>
struct NoExpiry {
    template <typename Rows>
    int64 choose(const kernels::Frame &frame, Rows &rows, const Touches & /*touches*/) {
        return search.in(frame, [&rows](int64 position) { return Touches::is_touch(rows, position); });
    }

    kernels::OutermostMatch<end> search;
};

template <kernels::End end>
struct ExpiryOnCondition {
    template <typename Rows>
    int64 choose(const kernels::Frame &frame, Rows &rows, const Touches & /*touches*/) {
        const auto cuts = [&rows](int64 position, bool before) {
            return is_true(rows.argument(Touches::exp_before_argument, position)) == before &&
                   is_match(rows.argument(Touches::time_argument, position),
                            rows.argument(Touches::expiry_argument, position));
        };
        return search.in(
            frame, [&rows](int64 position) { return Touches::is_touch(rows, position); },
            [&cuts](int64 position) { return cuts(position - 1, false) || cuts(position, true); });
    }

    kernels::TouchInSegment<end> search;
};

template <kernels::End end>
struct ExpiryOnTimeout {
    template <typename Rows>
    int64 choose(const kernels::Frame &frame, Rows &rows, const Touches &touches) {
        const NullableDatum seconds = rows.argument(Touches::expiry_argument, frame.row);
        if (seconds.isnull)
            return kernels::no_row;
        const int64 timeout = parse_timeout(touches.function(), seconds.value);
        const NullableDatum now = rows.argument(Touches::time_argument, frame.row);
        if (now.isnull)
            return kernels::no_row;
        return search.in(frame, touches.microseconds(now.value), timeout, [&](int64 position) {
            if (!Touches::is_touch(rows, position))
                return kernels::Verdict{false};
            return kernels::Verdict{
                true, touches.microseconds(rows.argument(Touches::time_argument, position).value)};
        });
    }

    kernels::TouchInTime<end> search;
};

template <typename Expiry>
class Attribution {
public:
    explicit Attribution(const WindowFunc *call) : touches_(call) {}

    static NaturalFrame natural_frame() { return NaturalFrame::backward; }

    void reset() { expiry_.search.reset(); }

    template <typename Rows>
    NullableDatum at(const kernels::Frame &frame, Rows &rows) {
        return touches_.credit(rows, expiry_.choose(frame, rows, touches_), frame.row);
    }

private:
    Touches touches_;
    Expiry expiry_;
};

} // namespace feature_ext
