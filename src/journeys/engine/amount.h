// The amounts of metrics, and their sums. Integers and numerics add up exactly, and floats as floats.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <utils/numeric.h>
}

namespace feature_ext::journeys {

class Amount {
public:
    // An absent amount.
    Amount() = default;
    static Amount whole(int64 number) { return {number, 0}; }
    static Amount approximate(double number) { return {std::bit_cast<int64>(number), is_float}; }
    static Amount seconds(int64 microseconds) {
        return microseconds % 1'000'000 == 0 ? whole(microseconds / 1'000'000) : Amount(microseconds, 6);
    }
    // Parses a number, and gives an absent amount for any other text. A number that does not fit in 64 bits
    // is allocated as a numeric.
    static Amount parse(std::string_view text);

    bool exists() const { return scale_ != is_none; }
    bool is_zero() const;
    double to_double() const;

private:
    friend class Sum;

    static constexpr int most_decimals = 9;
    enum { is_none = -1, is_float = -2, is_numeric = -3 };

    Amount(int64 word, int scale) : word_(word), scale_(scale) {}

    int64 word_ = 0;      // units, a double's bits, or a Numeric
    int scale_ = is_none; // how many decimals the units have, or one of the above
};

class Sum {
public:
    Sum() = default;
    explicit Sum(Amount amount) { add(amount); }

    // May allocate in the current memory context, which must last as long as the sum.
    void add(Amount amount) {
        if (amount.scale_ == scale_) [[likely]]
            units_ += amount.word_;
        else if (amount.scale_ == Amount::is_float)
            floats_ += std::bit_cast<double>(amount.word_);
        else
            add_slowly(amount);
    }

    int compare(Amount amount) const;
    double to_double() const;
    Numeric to_numeric() const;

private:
    void add_slowly(Amount amount);

    int128 units_ = 0; // an amount has at most 93 bits, which leaves room for more of them than a batch holds
    int scale_ = 0;
    double floats_ = 0;
    Numeric numerics_ = nullptr;
};

} // namespace feature_ext::journeys
