// Reads a date, a time or a zone from the front of a text.
#pragma once

#include "pg/postgres.h"

#include <optional>

namespace feature_ext {

inline std::string_view text_argument(FunctionCallInfo fcinfo, int number) {
    const text *value = PG_GETARG_TEXT_PP(number);
    return {VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
}

inline std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\n\v\f\r";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

// Reads from the front of `rest`. A method that fails consumes nothing.
struct Scanner {
    // Consumes the prefix, in any letter case, and returns whether it was there.
    bool take(std::string_view prefix) {
        if (rest.size() < prefix.size() || pg_strncasecmp(rest.data(), prefix.data(), prefix.size()) != 0)
            return false;
        rest.remove_prefix(prefix.size());
        return true;
    }

    int count_digits() const {
        return static_cast<int>(std::min(rest.find_first_not_of("0123456789"), rest.size()));
    }

    // Consumes a number of `fewest` to `most` digits. `most` must be below 10.
    std::optional<int> number(int fewest, int most) {
        const int digits = Scanner{rest.substr(0, most)}.count_digits();
        if (digits < fewest)
            return std::nullopt;
        int value = 0;
        for (const char digit : rest.substr(0, digits))
            value = value * 10 + (digit - '0');
        rest.remove_prefix(digits);
        return value;
    }

    // The digits after a decimal point, cut to microseconds.
    int microseconds(int digits) {
        int value = 0;
        for (int at = 0; at < 6; at++)
            value = value * 10 + (at < digits ? rest[at] - '0' : 0);
        rest.remove_prefix(digits);
        return value;
    }

    std::string_view rest;
};

} // namespace feature_ext
