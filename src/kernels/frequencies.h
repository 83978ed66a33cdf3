// Statistics of how often each value occurs. Each is told whenever one value's count changes, and answers in
// constant time. A count falls by one at a time.
#pragma once

#include "kernels/key_map.h"

#include <cmath>

namespace feature_ext::kernels {

// Shannon's entropy in bits: log n - (the sum of c log c over the counts c) / n. The sum is kept in fixed
// point, so it depends only on the present counts and not on how they came about.
class Entropy {
public:
    void recount(int64_t before, int64_t after) { sum_ += term(after) - term(before); }

    double bits(int64_t rows) const {
        const auto fixed_bits = static_cast<int64_t>((term(rows) - sum_) / rows);
        return std::ldexp(static_cast<double>(fixed_bits), -fraction_bits);
    }

private:
    // The host's memory is aligned to 8 bytes only.
    using Fixed [[gnu::aligned(8)]] = __int128;
    static constexpr int fraction_bits = 53;

    // The logarithm's whole part is taken apart, so that halves and quarters give whole bits exactly.
    static __int128 term(int64_t count) {
        if (count <= 1)
            return 0;
        const uint64_t power = std::bit_floor(static_cast<uint64_t>(count));
        constexpr int64_t one = int64_t{1} << fraction_bits;
        const double fraction = std::log2(static_cast<double>(count) / static_cast<double>(power));
        const int64_t logarithm = std::countr_zero(power) * one + static_cast<int64_t>(fraction * one);
        return static_cast<__int128>(count) * logarithm;
    }

    Fixed sum_ = 0;
};

// The count of the commonest value.
class GreatestCount {
public:
    explicit GreatestCount(bool counts_may_fall) : counts_may_fall_(counts_may_fall) {}

    int64_t count() const { return greatest_; }

    void recount(int64_t before, int64_t after) {
        greatest_ = std::max(greatest_, after);
        if (!counts_may_fall_)
            return;
        if (auto *peers = values_by_count_.find(before); peers != nullptr && --peers->value == 0) {
            values_by_count_.erase(peers);
            if (before == greatest_)
                greatest_ = after;
        }
        if (after > 0)
            ++values_by_count_.find_or_add(after).value;
    }

private:
    struct Counts {
        using Key = int64_t;
        static uint64_t hash(Key count) { return count; }
        static bool equal(Key a, Key b) { return a == b; }
    };
    static constexpr Counts counts{};

    bool counts_may_fall_;
    int64_t greatest_ = 0;
    KeyMap<Counts, int64_t> values_by_count_{counts};
};

} // namespace feature_ext::kernels
