// Writes and reads times by Java's patterns, such as yyyy-MM-dd HH:mm, as Spark does.
#include "functions/foreign/civil_time.h"
#include "functions/foreign/zones.h"
#include "pg/memory.h"

extern "C" {
#include <lib/stringinfo.h>
#include <utils/builtins.h>
}

using namespace feature_ext;

namespace {

enum class Use { writing, reading };

struct Letter {
    char letter;
    int longest_written;
    int longest_read;
};

constexpr auto letters = std::to_array<Letter>({{'y', 6, 6},
                                                {'Q', 3, 0},
                                                {'M', 4, 4},
                                                {'L', 4, 4},
                                                {'d', 2, 2},
                                                {'D', 3, 3},
                                                {'E', 4, 0},
                                                {'a', 1, 1},
                                                {'H', 2, 2},
                                                {'k', 2, 2},
                                                {'h', 2, 2},
                                                {'K', 2, 2},
                                                {'m', 2, 2},
                                                {'s', 2, 2},
                                                {'S', 9, 9},
                                                {'X', 3, 3},
                                                {'Z', 3, 3},
                                                {'z', 3, 0}});

// A run of one letter, or else literal text.
struct PatternItem {
    std::string_view text;
    char letter = '\0';
    int digits_after = 0; // that the numbers need which follow it directly

    int width() const { return static_cast<int>(text.size()); }
    bool is_number() const {
        return std::string_view("ydDHkhKmsS").find(letter) != std::string_view::npos ||
               (letter == 'M' && width() < 3);
    }
    std::string_view name_from(std::string_view full) const { return width() < 4 ? full.substr(0, 3) : full; }
};

[[noreturn]] void refuse(std::string_view part, std::string_view pattern, Use use) {
    ereport(ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
            errmsg("\"%.*s\" in the date pattern \"%.*s\" is not supported", static_cast<int>(part.size()),
                   part.data(), static_cast<int>(pattern.size()), pattern.data()),
            errhint("The letters are y M d D H k h K m s S a X Z%s. Put other text in single quotes.",
                    use == Use::writing ? " Q E z" : ""));
    pg_unreachable();
}

Vector<PatternItem> items_of(std::string_view pattern, Use use) {
    Vector<PatternItem> items;
    bool is_quoted = false;
    for (std::string_view rest = pattern; !rest.empty();) {
        CHECK_FOR_INTERRUPTS();
        const char first = rest.front();
        size_t length = 1;
        if (rest.starts_with("''")) {
            items.push_back({"'"});
            length = 2;
        } else if (first == '\'') {
            is_quoted = !is_quoted;
        } else if (is_quoted || (pg_ascii_tolower(first) == pg_ascii_toupper(first) &&
                                 strchr("[]{}#%", first) == nullptr)) {
            items.push_back({rest.substr(0, 1)});
        } else {
            length = std::min(rest.find_first_not_of(first), rest.size());
            const auto *known = std::ranges::find(letters, first, &Letter::letter);
            if (known == letters.end() ||
                std::cmp_greater(length, use == Use::writing ? known->longest_written : known->longest_read))
                refuse(rest.substr(0, length), pattern, use);
            items.push_back({rest.substr(0, length), first == 'L' ? 'M' : first});
        }
        rest.remove_prefix(length);
    }
    if (is_quoted)
        ereport(ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
                errmsg("date pattern \"%.*s\" has an unclosed quote", static_cast<int>(pattern.size()),
                       pattern.data()));

    int digits = 0;
    for (size_t at = items.size(); at-- > 0;) {
        PatternItem &item = items[at];
        item.digits_after = std::exchange(digits, item.is_number() ? digits + item.width() : 0);
    }
    return items;
}

const char *written_year(int year, int width) {
    if (width == 2)
        return psprintf("%02d", std::abs(year) % 100);
    const char *digits = psprintf("%0*d", width, std::abs(year));
    const bool overflows = width >= 4 && std::cmp_greater(strlen(digits), width);
    return psprintf("%s%s", year < 0 ? "-" : overflows ? "+" : "", digits);
}

std::string_view written(const PatternItem &item, const CivilTime &time) {
    const auto number = [&](int value) { return psprintf("%0*d", item.width(), value); };
    switch (item.letter) {
    case 'y':
        return written_year(time.year, item.width());
    case 'Q':
        return item.width() < 3 ? number((time.month + 2) / 3) : psprintf("Q%d", (time.month + 2) / 3);
    case 'M':
        return item.is_number() ? number(time.month) : item.name_from(month_names[time.month - 1]);
    case 'd':
        return number(time.day);
    case 'D':
        return number(time.day_of_year());
    case 'E':
        return item.name_from(day_names[time.days_since_sunday()]);
    case 'a':
        return time.hour < 12 ? "AM" : "PM";
    case 'H':
        return number(time.hour);
    case 'k':
        return number((time.hour + 23) % 24 + 1);
    case 'h':
        return number((time.hour + 11) % 12 + 1);
    case 'K':
        return number(time.hour % 12);
    case 'm':
        return number(time.minute);
    case 's':
        return number(time.second);
    case 'S':
        return {psprintf("%06d000", time.microsecond), item.text.size()};
    case 'X':
        return "Z";
    case 'Z':
        return "+0000";
    case 'z':
        return "UTC";
    default:
        return item.text;
    }
}

// What a text says, by letter.
class TimeFields {
public:
    bool read(Scanner &scanner, std::span<const PatternItem> items) {
        for (const PatternItem &item : items) {
            const char letter = item.letter;
            const std::optional<int> value = scan(scanner, item);
            if (!value || values_[letter].value_or(*value) != *value)
                return false;
            values_[letter] = value;
        }
        return scanner.rest.empty();
    }

    std::optional<Timestamp> utc() const {
        CivilTime time{get('y', 1970), get('M', 1), get('d', 1), hour(),
                       get('m', 0),    get('s', 0), get('S', 0)};
        if (const std::optional<int> day = values_['D']) {
            int year = 0;
            j2date(date2j(time.year % 400, 1, 1) + *day - 1, &year, &time.month, &time.day);
            if (year != time.year % 400 || get('M', time.month) != time.month ||
                get('d', time.day) != time.day)
                return std::nullopt;
        }
        const std::optional<Timestamp> local = time.timestamp();
        if (!local || !hours_agree(time.hour))
            return std::nullopt;
        return Zone(get('X', get('Z', 0))).to_utc(*local);
    }

private:
    std::optional<int> scan(Scanner &scanner, const PatternItem &item) {
        if (item.is_number())
            return scan_number(scanner, item);
        switch (item.letter) {
        case 'M':
            for (int month = 1; month <= MONTHS_PER_YEAR; month++) {
                if (scanner.take(item.name_from(month_names[month - 1])))
                    return month;
            }
            return std::nullopt;
        case 'a':
            return scanner.take("AM")   ? std::optional(0)
                   : scanner.take("PM") ? std::optional(12)
                                        : std::nullopt;
        case 'X':
        case 'Z':
            return scan_zone(scanner, item);
        default:
            return scanner.take(item.text) ? std::optional(0) : std::nullopt;
        }
    }

    std::optional<int> scan_number(Scanner &scanner, const PatternItem &item) {
        if (scanner.rest.size() <= after_digits_)
            after_digits_ = scanner.rest.size() - scanner.count_digits();
        // In Hmm the hour leaves two digits for the minutes.
        const int available = static_cast<int>(scanner.rest.size() - after_digits_) - item.digits_after;
        if (item.letter == 'S') {
            const int digits = std::min(available, item.width());
            return digits > 0 ? std::optional(scanner.microseconds(digits)) : std::nullopt;
        }
        if (item.letter == 'y' && item.width() == 2) {
            const std::optional<int> year = scanner.number(2, 2);
            return year ? std::optional(2000 + *year) : std::nullopt;
        }
        const bool may_be_wider = item.width() == 1 || item.text == "yyy" || item.text == "DD";
        return scanner.number(item.width(),
                              may_be_wider ? std::clamp(available, item.width(), 9) : item.width());
    }

    // X is +08 or +0830, XX and Z are +0800, and XXX is +08:00.
    static std::optional<int> scan_zone(Scanner &scanner, const PatternItem &item) {
        const std::string_view text = scanner.rest;
        const std::optional<int> offset = scan_offset(scanner);
        const std::string_view taken = text.substr(0, text.size() - scanner.rest.size());
        const bool has_colon = taken.find(':') != std::string_view::npos;
        const bool fits = taken.size() == 1 ? item.letter == 'X'
                          : item.text == "XXX"
                              ? taken.size() == 6
                              : !has_colon && (taken.size() == 5 || (item.text == "X" && taken.size() == 3));
        return fits ? offset : std::nullopt;
    }

    int get(char letter, int otherwise) const { return values_[letter].value_or(otherwise); }
    int hour() const {
        return get('H', values_['k'] ? get('k', 0) % 24 : get('K', get('h', 0) % 12) + get('a', 0));
    }
    bool hours_agree(int hour) const {
        const auto says = [&](char letter, int value) { return get(letter, value) == value; };
        return says('k', (hour + 23) % 24 + 1) && says('h', (hour + 11) % 12 + 1) && says('K', hour % 12) &&
               says('a', hour - hour % 12);
    }

    std::array<std::optional<int>, 'z' + 1> values_;
    size_t after_digits_ = SIZE_MAX; // how much text follows the latest run of digits, which is counted once
};

} // namespace

SQL_FUNCTION(feature_ext_write_time) {
    const CivilTime time = CivilTime::of(PG_GETARG_TIMESTAMP(0));
    StringInfoData result;
    initStringInfo(&result);
    for (const PatternItem &item : items_of(text_argument(fcinfo, 1), Use::writing)) {
        const std::string_view part = written(item, time);
        appendBinaryStringInfo(&result, part.data(), static_cast<int>(part.size()));
    }
    PG_RETURN_TEXT_P(cstring_to_text_with_len(result.data, result.len));
}

// PostgreSQL's to_char reads mm as the month, and Spark's as minutes. Minutes beside a year or a day, with
// no hour and no month, show that the pattern was written for PostgreSQL.
SQL_FUNCTION(feature_ext_to_char_pattern) {
    const std::string_view pattern = text_argument(fcinfo, 0);
    const Vector<PatternItem> items = items_of(pattern, Use::writing);
    const auto has_any = [&](std::string_view wanted) {
        return std::ranges::any_of(items, [&](const PatternItem &item) {
            return wanted.find(item.letter) != std::string_view::npos;
        });
    };
    if (has_any("m") && has_any("ydD") && !has_any("MHkhK"))
        ereport(ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
                errmsg("date pattern \"%.*s\" has minutes, but no hour and no month",
                       static_cast<int>(pattern.size()), pattern.data()),
                errdetail("In dialect \"adobe\", to_char reads \"mm\" as minutes, as Spark does."),
                errhint("Write MM for the month. For a BI tool that writes PostgreSQL's SQL, set "
                        "feature_ext.dialect to \"on\"."));
    PG_RETURN_DATUM(PG_GETARG_DATUM(0));
}

SQL_FUNCTION(feature_ext_read_time) {
    Scanner scanner{text_argument(fcinfo, 0)};
    TimeFields fields;
    const std::optional<Timestamp> time =
        fields.read(scanner, items_of(text_argument(fcinfo, 1), Use::reading)) ? fields.utc() : std::nullopt;
    fcinfo->isnull = !time;
    PG_RETURN_TIMESTAMP(time.value_or(0));
}
