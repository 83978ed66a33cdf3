#include "journeys/engine/amount.h"

extern "C" {
#include <utils/builtins.h>
#include <utils/float.h>
}

namespace feature_ext::journeys {
namespace {

constexpr std::array<int64, 10> powers_of_ten{1,       10,        100,        1'000,       10'000,
                                              100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};

Numeric numeric_from(const char *text) {
    return DatumGetNumeric(DirectFunctionCall3(numeric_in, CStringGetDatum(text),
                                               ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
}

Numeric plus(Numeric a, Numeric b) {
    return DatumGetNumeric(DirectFunctionCall2(numeric_add, NumericGetDatum(a), NumericGetDatum(b)));
}

Numeric numeric_from(int128 units, int scale) {
    if (scale == 0 && units == static_cast<int64>(units))
        return int64_to_numeric(static_cast<int64>(units));
    std::array<char, 48> text{};
    char *first = &text.back();
    int128 rest = units < 0 ? -units : units;
    for (int written = 0; rest > 0 || written <= scale; rest /= 10) {
        if (written++ == scale)
            *--first = '.';
        *--first = static_cast<char>('0' + rest % 10);
    }
    *--first = units < 0 ? '-' : '+';
    return numeric_from(first);
}

std::string_view take_digits(std::string_view &text) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(digits.size());
    return digits;
}

bool take_one_of(std::string_view &text, std::string_view characters) {
    const bool found = !text.empty() && characters.find(text.front()) != std::string_view::npos;
    text.remove_prefix(found ? 1 : 0);
    return found;
}

} // namespace

Amount Amount::parse(std::string_view text) {
    // numeric takes any number within these limits.
    constexpr size_t most_digits = 10'000;
    constexpr size_t most_exponent_digits = 3;

    std::string_view rest = text;
    take_one_of(rest, "+-");
    const std::string_view whole = take_digits(rest);
    const std::string_view decimals = take_one_of(rest, ".") ? take_digits(rest) : "";
    const size_t digits = whole.size() + decimals.size();
    if (digits == 0 || digits > most_digits)
        return {};
    if (rest.empty() && digits <= 18 && decimals.size() <= most_decimals) {
        int64 units = 0;
        for (const std::string_view part : {whole, decimals}) {
            for (const char digit : part)
                units = 10 * units + (digit - '0');
        }
        return {text.front() == '-' ? -units : units, static_cast<int>(decimals.size())};
    }
    if (take_one_of(rest, "eE")) {
        take_one_of(rest, "+-");
        if (const size_t size = take_digits(rest).size(); size == 0 || size > most_exponent_digits)
            return {};
    }
    if (!rest.empty())
        return {};
    return {reinterpret_cast<int64>(numeric_from(pnstrdup(text.data(), text.size()))), is_numeric};
}

bool Amount::is_zero() const {
    return scale_ >= 0 ? word_ == 0 : Sum(*this).compare(whole(0)) == 0;
}

double Amount::to_double() const {
    return Sum(*this).to_double();
}

void Sum::add_slowly(Amount amount) {
    if (amount.scale_ == Amount::is_numeric) {
        auto *number = reinterpret_cast<Numeric>(amount.word_);
        Numeric earlier = numerics_ != nullptr ? numerics_ : int64_to_numeric(0);
        numerics_ = plus(earlier, number);
        pfree(earlier);
    } else if (amount.scale_ > scale_) {
        units_ = units_ * powers_of_ten[amount.scale_ - scale_] + amount.word_;
        scale_ = amount.scale_;
    } else if (amount.exists()) {
        units_ += int128{amount.word_} * powers_of_ten[scale_ - amount.scale_];
    }
}

int Sum::compare(Amount amount) const {
    const Sum other(amount);
    if (floats_ != 0 || other.floats_ != 0)
        return float8_cmp_internal(to_double(), other.to_double());
    if (numerics_ != nullptr || other.numerics_ != nullptr)
        return DatumGetInt32(DirectFunctionCall2(numeric_cmp, NumericGetDatum(to_numeric()),
                                                 NumericGetDatum(other.to_numeric())));
    const int scale = std::max(scale_, other.scale_);
    const int128 left = units_ * powers_of_ten[scale - scale_];
    const int128 right = other.units_ * powers_of_ten[scale - other.scale_];
    return static_cast<int>(left > right) - static_cast<int>(left < right);
}

double Sum::to_double() const {
    const double large =
        numerics_ == nullptr
            ? 0
            : DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, NumericGetDatum(numerics_)));
    return static_cast<double>(units_) / static_cast<double>(powers_of_ten[scale_]) + floats_ + large;
}

Numeric Sum::to_numeric() const {
    Numeric sum = numeric_from(units_, scale_);
    if (floats_ != 0)
        sum = plus(sum, DatumGetNumeric(DirectFunctionCall1(float8_numeric, Float8GetDatum(floats_))));
    return numerics_ != nullptr ? plus(sum, numerics_) : sum;
}

} // namespace feature_ext::journeys
