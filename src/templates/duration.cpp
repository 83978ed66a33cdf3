#include "templates/duration.h"

#include "pg/memory.h"

extern "C" {
#include <lib/stringinfo.h>
#include <mb/pg_wchar.h>
#include <parser/scansup.h>
#include <utils/builtins.h>
#include <utils/float.h>
}

namespace feature_ext::templates {
namespace {

struct Unit {
    long double milliseconds;
    std::array<std::string_view, 5> names;
};

constexpr long double day = 86'400'000;

// Largest first. The micro sign and the Greek letter look alike.
constexpr std::array<Unit, 10> units{{{day * 365.25L, {"y", "yr", "year"}},
                                      {day * 365.25L / 12, {"mo", "mth", "month"}},
                                      {day * 7, {"w", "wk", "week"}},
                                      {day, {"d", "day"}},
                                      {3'600'000, {"h", "hr", "hour"}},
                                      {60'000, {"m", "min", "minute"}},
                                      {1'000, {"s", "sec", "second"}},
                                      {1, {"ms", "millisec", "millisecond"}},
                                      {1e-3L, {"us", "\xC2\xB5s", "\xCE\xBCs", "microsec", "microsecond"}},
                                      {1e-6L, {"ns", "nanosec", "nanosecond"}}}};

constexpr size_t unknown_unit = units.size();

// The word is not empty.
size_t unit_named(std::string_view word) {
    for (const std::string_view name : {word, word.ends_with('s') ? word.substr(0, word.size() - 1) : word}) {
        for (size_t unit = 0; unit < units.size(); unit++) {
            if (std::ranges::count(units[unit].names, name) > 0)
                return unit;
        }
    }
    return unknown_unit;
}

bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

// In UTF-8 and lower case, with plain spaces, and without the separators in numbers.
const char *normalized(const char *text) {
    constexpr std::string_view no_break_space = "\xC2\xA0";
    std::string_view rest = pg_server_to_any(text, static_cast<int>(strlen(text)), PG_UTF8);
    StringInfo result = makeStringInfo();
    for (char previous = '\0'; !rest.empty();) {
        const bool is_wide = rest.starts_with(no_break_space);
        const char next = is_wide ? ' ' : static_cast<char>(pg_ascii_tolower(rest.front()));
        rest.remove_prefix(is_wide ? no_break_space.size() : 1);
        const bool separates_digits =
            is_digit(previous) && strchr(", _", next) != nullptr && !rest.empty() && is_digit(rest.front());
        if (!separates_digits)
            appendStringInfoChar(result, next);
        previous = next;
    }
    return result->data;
}

class Reader {
public:
    explicit Reader(const char *text) : at_(text) {}

    std::optional<long double> read() {
        skip_spaces();
        const bool is_negative = *at_ == '-';
        while (*at_ != '\0') {
            CHECK_FOR_INTERRUPTS();
            if (is_digit(at_[0]) || (at_[0] == '.' && is_digit(at_[1])))
                read_amount();
            else
                at_++;
        }
        return total_ && is_negative && *total_ != 0 ? -*total_ : total_;
    }

private:
    // One number, or several between colons, and any unit.
    void read_amount() {
        numbers_.assign(1, read_number());
        while (at_[0] == ':' && is_digit(at_[1])) {
            at_++;
            numbers_.push_back(read_number());
        }
        skip_spaces();
        size_t unit = first_unit(read_word());
        for (const long double number : numbers_) {
            if (unit >= unknown_unit)
                break;
            total_ = total_.value_or(0) + number * units[unit].milliseconds;
            unit++;
        }
        unit_of_bare_number_ = unit;
    }

    size_t first_unit(std::string_view word) const {
        if (!word.empty())
            return unit_named(word);
        return numbers_.size() == 1 ? unit_of_bare_number_ : unit_named(numbers_.size() == 2 ? "m" : "h");
    }

    // strtold alone would also take hexadecimal numbers.
    long double read_number() {
        const char *begin = at_;
        skip_digits();
        if (at_[0] == '.' && is_digit(at_[1])) {
            at_++;
            skip_digits();
        }
        if (at_[0] == 'e') {
            const char *exponent = at_ + (at_[1] == '-' || at_[1] == '+' ? 2 : 1);
            if (is_digit(*exponent)) {
                at_ = exponent;
                skip_digits();
            }
        }
        digits_.assign(begin, at_);
        digits_.push_back('\0');
        return strtold(digits_.data(), nullptr);
    }

    std::string_view read_word() {
        const char *begin = at_;
        while ((*at_ >= 'a' && *at_ <= 'z') || IS_HIGHBIT_SET(*at_))
            at_++;
        return {begin, at_};
    }

    void skip_digits() { at_ += strspn(at_, "0123456789"); }

    void skip_spaces() {
        while (scanner_isspace(*at_))
            at_++;
    }

    const char *at_;
    Vector<long double> numbers_;
    Vector<char> digits_;
    size_t unit_of_bare_number_ = unit_named("ms");
    std::optional<long double> total_;
};

} // namespace

std::optional<double> milliseconds_in(const char *text) {
    const std::optional<long double> total = Reader(normalized(text)).read();
    if (total && std::isinf(static_cast<double>(*total)))
        float_overflow_error();
    return total;
}

} // namespace feature_ext::templates

SQL_FUNCTION(feature_ext_ms) {
    const std::optional<double> total =
        feature_ext::templates::milliseconds_in(TextDatumGetCString(PG_GETARG_DATUM(0)));
    if (!total)
        PG_RETURN_NULL();
    PG_RETURN_FLOAT8(*total);
}
