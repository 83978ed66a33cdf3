// The window functions that give their first argument as it is on another row.
#pragma once

#include "functions/natural_frame.h"
#include "functions/window_arguments.h"
#include "functions/window_results.h"
#include "kernels/nth_match.h"

namespace feature_ext {

template <typename Rows>
NullableDatum value_on(int64 position, Rows &rows) {
    return position == kernels::no_row ? null_datum : rows.argument(0, position);
}

template <typename Rows>
auto has_value(Rows &rows) {
    return [&rows](int64 position) { return !rows.argument(0, position).isnull; };
}

// previous and next (key, shift, ignore_nulls). Only rows of the frame are counted.
template <kernels::Direction direction>
class ShiftedValue {
public:
    explicit ShiftedValue(const WindowFunc *call) : function_(call->winfnoid), result_(call) {}

    NaturalFrame natural_frame() const {
        return direction == kernels::Direction::backward ? NaturalFrame::backward : NaturalFrame::forward;
    }

    void reset() { nth_value_.reset(); }

    template <typename Rows>
    NullableDatum at(const kernels::Frame &frame, Rows &rows) {
        const NullableDatum key = value_on(choose_row(frame, rows), rows);
        return key.isnull ? null_datum : result_.of({key});
    }

private:
    enum { key_argument, shift_argument, ignore_nulls_argument };

    template <typename Rows>
    int64 choose_row(const kernels::Frame &frame, Rows &rows) {
        const NullableDatum given_shift = rows.argument(shift_argument, frame.row);
        if (given_shift.isnull)
            return kernels::no_row;
        const int64 shift = parse_shift(function_, given_shift.value);
        if (shift == 0)
            return frame.contains(frame.row) ? frame.row : kernels::no_row;
        const kernels::Span side = kernels::side_of<direction>(frame, false);
        if (is_true(rows.argument(ignore_nulls_argument, frame.row)))
            return nth_value_.in(side, shift, has_value(rows));
        return kernels::nth_row<direction>(side, shift);
    }

    Oid function_;
    CompositeResult<1> result_;
    kernels::NthMatch<direction> nth_value_;
};

// at(v, n).
class EarlierValue {
public:
    explicit EarlierValue(const WindowFunc *call) : function_(call->winfnoid), result_(call) {}

    static NaturalFrame natural_frame() { return NaturalFrame::ignored_backward; }

    void reset() {}

    template <typename Rows>
    NullableDatum at(const kernels::Frame &frame, Rows &rows) {
        const NullableDatum shift = rows.argument(shift_argument, frame.row);
        if (shift.isnull)
            return null_datum;
        const int64 position = frame.row - parse_shift(function_, shift.value);
        return result_.of(frame.partition.contains(position) ? value_on(position, rows) : null_datum);
    }

private:
    enum { value_argument, shift_argument };

    Oid function_;
    CopiedResult result_;
};

// first_value and last_value (v, skip_nulls).
template <kernels::End end>
class OutermostValue {
public:
    explicit OutermostValue(const WindowFunc *call) : result_(call) {}

    // The same default frame as that of the built-in functions with these names.
    static NaturalFrame natural_frame() { return NaturalFrame::standard; }

    void reset() { outermost_value_.reset(); }

    template <typename Rows>
    NullableDatum at(const kernels::Frame &frame, Rows &rows) {
        const bool skip_nulls = is_true(rows.argument(skip_nulls_argument, frame.row));
        const int64 position =
            skip_nulls ? outermost_value_.in(frame, has_value(rows)) : kernels::outermost_row<end>(frame);
        return result_.of(value_on(position, rows));
    }

private:
    enum { value_argument, skip_nulls_argument };

    CopiedResult result_;
    kernels::OutermostMatch<end> outermost_value_;
};

// lag and lead (v, n, default) with IGNORE NULLS. As in PostgreSQL's, a negative n goes the other way.
template <kernels::Direction direction>
class OffsetNonNullValue {
public:
    explicit OffsetNonNullValue(const WindowFunc *call)
        : has_default_(list_length(call->args) > default_argument), result_(call) {}

    // Either direction may read later rows, depending on the sign of n.
    static NaturalFrame natural_frame() { return NaturalFrame::ignored_forward; }

    void reset() {
        earlier_.reset();
        later_.reset();
    }

    template <typename Rows>
    NullableDatum at(const kernels::Frame &frame, Rows &rows) {
        const NullableDatum offset = rows.argument(offset_argument, frame.row);
        if (offset.isnull)
            return null_datum;
        const int64 ahead =
            DatumGetInt32(offset.value) * int64{direction == kernels::Direction::forward ? 1 : -1};
        int64 position = frame.row;
        if (ahead < 0)
            position = earlier_.in({frame.partition.begin, frame.row}, -ahead, has_value(rows));
        else if (ahead > 0)
            position = later_.in({frame.row + 1, frame.partition.end}, ahead, has_value(rows));
        if (position == kernels::no_row && has_default_)
            return result_.of(rows.argument(default_argument, frame.row));
        return result_.of(value_on(position, rows));
    }

private:
    enum { value_argument, offset_argument, default_argument };

    bool has_default_;
    CopiedResult result_;
    kernels::NthMatch<kernels::Direction::backward> earlier_;
    kernels::NthMatch<kernels::Direction::forward> later_;
};

// nth_value(v, n) with IGNORE NULLS.
class NthNonNullValue {
public:
    explicit NthNonNullValue(const WindowFunc *call) : result_(call) {}

    static NaturalFrame natural_frame() { return NaturalFrame::standard; }

    void reset() { nth_value_.reset(); }

    template <typename Rows>
    NullableDatum at(const kernels::Frame &frame, Rows &rows) {
        const NullableDatum n = rows.argument(n_argument, frame.row);
        if (n.isnull)
            return null_datum;
        if (DatumGetInt32(n.value) <= 0)
            ereport(ERROR, errcode(ERRCODE_INVALID_ARGUMENT_FOR_NTH_VALUE),
                    errmsg("argument of nth_value must be greater than zero"));
        return result_.of(value_on(nth_value_.in(frame, DatumGetInt32(n.value), has_value(rows)), rows));
    }

private:
    enum { value_argument, n_argument };

    CopiedResult result_;
    kernels::NthMatchInFrame nth_value_;
};

} // namespace feature_ext
