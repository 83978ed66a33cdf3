#include "nodes/window/evaluate/range_bound.h"

#include "pg/expressions.h"

#include <optional>

extern "C" {
#include <pgtime.h>
#include <utils/fmgroids.h>
#include <utils/timestamp.h>
}

namespace feature_ext::window {
namespace {

// An offset as a fixed distance in the key's own unit, and the range of keys that the type accepts.
struct LinearOffset {
    int64 distance;
    int64 least = PG_INT64_MIN + 1;
    int64 greatest = PG_INT64_MAX - 1;
};

std::optional<LinearOffset> linear_interval(Datum offset, bool days_are_even) {
    const Interval *interval = DatumGetIntervalP(offset);
    int64 distance = 0;
    if (interval->month != 0 || interval->day < 0 || interval->time < 0 ||
        (interval->day != 0 && !days_are_even) ||
        __builtin_mul_overflow(int64{interval->day}, USECS_PER_DAY, &distance) ||
        __builtin_add_overflow(distance, interval->time, &distance))
        return std::nullopt;
    // A day's margin, for the time zone.
    return LinearOffset{distance, MIN_TIMESTAMP + USECS_PER_DAY, END_TIMESTAMP - USECS_PER_DAY};
}

std::optional<LinearOffset> as_linear(Oid in_range_function, Datum offset) {
    long zone_offset = 0;
    switch (in_range_function) {
    case F_IN_RANGE_INT2_INT2_INT2_BOOL_BOOL:
    case F_IN_RANGE_INT4_INT4_INT2_BOOL_BOOL:
        return LinearOffset{DatumGetInt16(offset)};
    case F_IN_RANGE_INT2_INT2_INT4_BOOL_BOOL:
    case F_IN_RANGE_INT4_INT4_INT4_BOOL_BOOL:
        return LinearOffset{DatumGetInt32(offset)};
    case F_IN_RANGE_INT2_INT2_INT8_BOOL_BOOL:
    case F_IN_RANGE_INT4_INT4_INT8_BOOL_BOOL:
    case F_IN_RANGE_INT8_INT8_INT8_BOOL_BOOL:
        return LinearOffset{DatumGetInt64(offset)};
    case F_IN_RANGE_TIMESTAMP_TIMESTAMP_INTERVAL_BOOL_BOOL:
        return linear_interval(offset, true);
    case F_IN_RANGE_TIMESTAMPTZ_TIMESTAMPTZ_INTERVAL_BOOL_BOOL:
        return linear_interval(offset, pg_get_timezone_offset(session_timezone, &zone_offset));
    default:
        return std::nullopt;
    }
}

} // namespace

RangeBound::RangeBound(const SortKey &key, Oid in_range_function, Oid collation, bool is_end, bool preceding)
    : key_(key), in_range_(make<FmgrInfo>()), collation_(collation), is_end_(is_end),
      subtracts_(preceding != key.descending()),
      scratch_(new_small_context(CurrentMemoryContext, "FeatureWindow range")) {
    fmgr_info(in_range_function, in_range_);
}

void RangeBound::set_offset(Datum offset) {
    offset_ = offset;
    const std::optional<LinearOffset> linear = as_linear(in_range_->fn_oid, offset);
    is_linear_ = linear.has_value() && linear->distance >= 0;
    if (!is_linear_)
        return;
    delta_ = subtracts_ ? -linear->distance : linear->distance;
    least_ = linear->least + (subtracts_ ? linear->distance : 0);
    greatest_ = linear->greatest - (subtracts_ ? 0 : linear->distance);
}

int64 RangeBound::advance_by_function(const Column &keys, const Column &bases, int64 row, int64 position,
                                      int64 limit) const {
    const MemoryScope scope(scratch_);
    const Datum less = BoolGetDatum(is_end_ != key_.descending());
    for (; position < limit; ++position) {
        CHECK_FOR_INTERRUPTS();
        reset_memory(scratch_);
        const bool in_range =
            DatumGetBool(FunctionCall5Coll(in_range_, collation_, keys[position].value, bases[row].value,
                                           offset_, BoolGetDatum(subtracts_), less));
        if (in_range != is_end_)
            break;
    }
    return position;
}

} // namespace feature_ext::window
