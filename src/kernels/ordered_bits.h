// Floats as integers that compare as PostgreSQL compares floats: the two zeros are equal, and so are all
// NaNs, which are greater than every number.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace feature_ext::kernels {

inline int64_t to_ordered_bits(double value) {
    const auto magnitude = std::bit_cast<int64_t>(
        std::fabs(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value));
    return value < 0 ? -magnitude : magnitude;
}

inline double from_ordered_bits(int64_t bits) {
    return bits < 0 ? -std::bit_cast<double>(-bits) : std::bit_cast<double>(bits);
}

} // namespace feature_ext::kernels
