// Reads and checks the arguments that several window functions have in common.
#pragma once

#include "kernels/elapsed.h"
#include "pg/postgres.h"

extern "C" {
#include <nodes/primnodes.h>
#include <utils/date.h>
#include <utils/timestamp.h>
}

namespace feature_ext {

// The type of a call's first argument: timestamp, timestamptz or date.
class TimeType {
public:
    explicit TimeType(const WindowFunc *call);

    int64 microseconds(Datum time) const {
        const Timestamp timestamp = is_date_ ? midnight_of(time) : DatumGetTimestamp(time);
        if (TIMESTAMP_NOT_FINITE(timestamp)) [[unlikely]]
            fail_infinite(function_);
        return timestamp;
    }

    // Whether the time is a timestamp near enough to zero that elapsed() between two such times is a plain
    // subtraction.
    bool is_plain(Datum time) const { return time + quick_range < quick_limit_; }

    int64 elapsed(Datum from, Datum to) const {
        if (((from + quick_range) | (to + quick_range)) < quick_limit_) [[likely]]
            return DatumGetTimestamp(to) - DatumGetTimestamp(from);
        return checked_elapsed(*this, from, to);
    }

private:
    // Timestamps this near to zero are finite, and their difference cannot overflow.
    static constexpr uint64 quick_range = uint64{1} << 62;

    // This takes the type by value, so that the caller can keep its own object in registers.
    static int64 checked_elapsed(TimeType type, Datum from, Datum to);
    static Timestamp midnight_of(Datum date);
    [[noreturn]] static void fail_infinite(Oid function);

    Oid function_;
    bool is_date_;
    uint64 quick_limit_; // zero for dates, which never take the quick way
};

// Whether a row meets a condition. A row with no time never does.
inline bool is_match(NullableDatum time, NullableDatum condition) {
    // Not &&, which would branch on the condition.
    return (static_cast<int>(!time.isnull) & static_cast<int>(!condition.isnull) &
            static_cast<int>(DatumGetBool(condition.value))) != 0;
}

kernels::TimeUnit parse_time_unit(Datum name);

// These convert a timeout to microseconds: the first from seconds in double precision, the second from an
// interval.
int64 parse_timeout(Oid function, Datum seconds);
int64 parse_timeout_interval(Oid function, Datum interval);

// Reads a bigint number of rows, and refuses a negative one.
int64 parse_shift(Oid function, Datum rows);

[[noreturn]] void fail_integer_overflow(Oid function, int64 result, const char *hint);

inline Datum integer_result(Oid function, int64 result, const char *overflow_hint) {
    if (result != static_cast<int32>(result)) [[unlikely]]
        fail_integer_overflow(function, result, overflow_hint);
    return Int32GetDatum(static_cast<int32>(result));
}

} // namespace feature_ext
