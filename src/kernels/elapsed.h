// Time between two instants. Both are microseconds, and a day is always 86,400 seconds.
#pragma once

#include "kernels/host.h"

#include <limits>

namespace feature_ext::kernels {

inline constexpr int64_t microseconds_per_second = 1'000'000;
inline constexpr int64_t forever = std::numeric_limits<int64_t>::max();

enum class TimeUnit { seconds, minutes, hours, days };

// The time from one instant to another, which is negative if `to` is the earlier. Overflow is an error.
inline int64_t elapsed(int64_t from, int64_t to) {
    int64_t difference = 0;
    if (__builtin_sub_overflow(to, from, &difference)) [[unlikely]]
        fail(Fault::out_of_range, "time difference is out of range");
    return difference;
}

// Converts microseconds to the unit, rounding toward zero. Each divisor is a constant, which compiles to a
// multiplication.
inline int64_t whole_units(int64_t microseconds, TimeUnit unit) {
    if (unit == TimeUnit::minutes)
        return microseconds / (60 * microseconds_per_second);
    if (unit == TimeUnit::seconds)
        return microseconds / microseconds_per_second;
    if (unit == TimeUnit::hours)
        return microseconds / (3'600 * microseconds_per_second);
    return microseconds / (86'400 * microseconds_per_second);
}

} // namespace feature_ext::kernels
