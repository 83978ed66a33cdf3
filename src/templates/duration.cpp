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

// The units, largest first. Both the micro sign and the Greek letter mu are accepted, since they look alike.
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

// Finds a unit by its singular or plural name. `word` must not be empty.
size_t unit_named(std::string_view word) {
    Assert(!word.empty());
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

bool is_separator(char character) {
    return character == ',' || character == ' ' || character == '_';
}

// Converts the text to UTF-8 and lower case, and its no-break spaces to plain ones.
const char *normalized(const char *text) {
    constexpr std::string_view no_break_space = "\xC2\xA0";
    std::string_view rest = pg_server_to_any(text, static_cast<int>(strlen(text)), PG_UTF8);
    StringInfo result = makeStringInfo();
    while (!rest.empty()) {
        const bool is_wide = rest.starts_with(no_break_space);
        appendStringInfoChar(result, is_wide ? ' ' : static_cast<char>(pg_ascii_tolower(rest.front())));
        rest.remove_prefix(is_wide ? no_break_space.size() : 1);
    }
    return result->data;
}

class Reader {
public:
    explicit Reader(const char *text) : at_(text) {}

    Duration read() {
        skip_spaces();
        const bool is_negative = *at_ == '-';
        at_ += is_negative ? 1 : 0;
        while (*at_ != '\0') {
            CHECK_FOR_INTERRUPTS();
            if (is_digit(at_[0]) || (at_[0] == '.' && is_digit(at_[1])))
                read_amount();
            else
                skip_other_text();
        }
        if (has_stray_separator_)
            return {std::nullopt, "A comma, space or underscore in a number can only separate thousands."};
        if (!total_)
            return {std::nullopt, fault_ != nullptr ? fault_ : "It has no number."};
        const auto total = static_cast<double>(is_negative && *total_ != 0 ? -*total_ : *total_);
        if (std::isinf(total))
            float_overflow_error();
        return {total, fault_};
    }

private:
    void note_fault(const char *sentence) { fault_ = fault_ != nullptr ? fault_ : sentence; }

    void note_unknown(const char *kind, std::string_view text) {
        if (fault_ == nullptr)
            fault_ = psprintf(
                "The %s \"%s\" is not understood.", kind,
                pg_any_to_server(pnstrdup(text.data(), text.size()), static_cast<int>(text.size()), PG_UTF8));
    }

    void skip_other_text() {
        std::string_view text = read_word();
        if (text.empty())
            text = {at_++, 1};
        if (text != "and" && text != "," && text != "+" && !scanner_isspace(text.front()))
            note_unknown("text", text);
    }

    // Reads one number, or several between colons, and the unit if one follows.
    void read_amount() {
        if (follows_bare_number_)
            note_fault("Only the last number may lack a unit.");
        numbers_.assign(1, read_number());
        while (at_[0] == ':' && is_digit(at_[1])) {
            at_++;
            numbers_.push_back(read_number());
        }
        skip_spaces();
        const std::string_view word = read_word();
        follows_bare_number_ = word.empty();
        size_t unit = first_unit(word);
        if (!word.empty() && unit == unknown_unit)
            note_unknown("unit", word);
        for (const long double number : numbers_) {
            if (unit >= unknown_unit) {
                note_fault("There is no unit below nanoseconds.");
                break;
            }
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
        skip_whole_part();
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
        has_stray_separator_ = has_stray_separator_ || is_at_separator();
        digits_.assign(begin, at_);
        std::erase_if(digits_, is_separator);
        digits_.push_back('\0');
        return strtold(digits_.data(), nullptr);
    }

    std::string_view read_word() {
        const char *begin = at_;
        while ((*at_ >= 'a' && *at_ <= 'z') || IS_HIGHBIT_SET(*at_))
            at_++;
        return {begin, at_};
    }

    bool is_at_separator() const { return is_separator(at_[0]) && is_digit(at_[1]); }

    // The separators must be those of thousands, since "1,5" may well mean one and a half.
    void skip_whole_part() {
        const char *begin = at_;
        skip_digits();
        if (at_ - begin > 3 || *begin == '0')
            return;
        while (is_at_separator() && strspn(at_ + 1, "0123456789") == 3)
            at_ += 4;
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
    const char *fault_ = nullptr;
    bool follows_bare_number_ = false;
    bool has_stray_separator_ = false;
};

} // namespace

Duration read_duration(const char *text) {
    return Reader(normalized(text)).read();
}

} // namespace feature_ext::templates

SQL_FUNCTION(feature_ext_ms) {
    const std::optional<double> total =
        feature_ext::templates::read_duration(TextDatumGetCString(PG_GETARG_DATUM(0))).milliseconds;
    if (!total)
        PG_RETURN_NULL();
    PG_RETURN_FLOAT8(*total);
}
