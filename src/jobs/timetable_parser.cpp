// Reads a schedule: five-field cron, an @ name, or a phrase such as "weekly on Monday at 09:00".
#include "jobs/timetable.h"

#include <algorithm>
#include <array>
#include <span>

namespace feature_ext::jobs {
namespace {

constexpr std::array<std::string_view, 12> month_names{"january",   "february", "march",    "april",
                                                       "may",       "june",     "july",     "august",
                                                       "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> weekday_names{"sunday",   "monday", "tuesday", "wednesday",
                                                        "thursday", "friday", "saturday"};
constexpr std::array longest_months{31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

struct CronField {
    int first;
    int last;
    const char *description;
    std::span<const std::string_view> names{}; // of the values from `first` on
};

constexpr CronField minute_field{0, 59, "a minute from 0 to 59"};
constexpr CronField hour_field{0, 23, "an hour from 0 to 23"};
constexpr CronField day_field{1, 31, "a day of the month from 1 to 31"};
constexpr CronField month_field{1, 12, "a month from 1 to 12, or its name", month_names};
constexpr CronField weekday_field{0, 7, "a day of the week from 0 to 7, or its name", weekday_names};
constexpr CronField step_field{1, 60, "a step from 1 to 60"};
constexpr CronField period_field{1, 60, "a number of hours from 1 to 24, or of minutes that divides 60"};

struct Shorthand {
    std::string_view name;
    std::string_view cron;
};
constexpr std::array shorthands{Shorthand{"hourly", "0 * * * *"},   Shorthand{"daily", "0 0 * * *"},
                                Shorthand{"midnight", "0 0 * * *"}, Shorthand{"weekly", "0 0 * * 0"},
                                Shorthand{"monthly", "0 0 1 * *"},  Shorthand{"yearly", "0 0 1 1 *"},
                                Shorthand{"annually", "0 0 1 1 *"}};

constexpr uint64_t only(int value) {
    return uint64_t{1} << value;
}

constexpr uint64_t values_between(int first, int last, int step = 1) {
    uint64_t values = 0;
    for (int value = first; value <= last; value += step)
        values |= only(value);
    return values;
}

constexpr Timetable every_midnight{.minutes = only(0),
                                   .hours = only(0),
                                   .days = values_between(1, 31),
                                   .months = values_between(1, 12),
                                   .weekdays = values_between(0, 6)};

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

char to_lower(char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

bool is_letter(char c) {
    return to_lower(c) >= 'a' && to_lower(c) <= 'z';
}

// Whether the timetable names a date that exists. Plain weekdays need no check, since each date falls on each
// day of the week in some year.
bool names_a_date(const Timetable &timetable) {
    for (int month = 1; month <= 12; month++) {
        const int length = longest_months[month - 1];
        // February's last seven days begin a day earlier in a common year.
        const int first = timetable.weekdays != 0 ? 1 : month == 2 ? 22 : length - 6;
        if ((timetable.months & only(month)) != 0 && (timetable.days & values_between(first, length)) != 0)
            return true;
    }
    return timetable.last_day || timetable.either_day_suffices;
}

// Only the first error is kept. Reading goes on after it, with values that are in range.
class Parser {
public:
    explicit Parser(std::string_view text) : text_(text) {}

    ParsedTimetable parse() {
        skip_spaces();
        const Timetable timetable = take('@') ? shorthand() : is_letter(peek()) ? phrase() : cron();
        skip_spaces();
        if (offset_ < text_.size())
            fail(offset_, "the end of the schedule");
        return {timetable, error_};
    }

private:
    Timetable shorthand() {
        if (take_word("once"))
            return {.firing = Timetable::Firing::once};
        for (const Shorthand &shorthand : shorthands)
            if (take_word(shorthand.name))
                return parse_timetable(shorthand.cron).timetable;
        fail(offset_, "once, hourly, daily, weekly, monthly or yearly");
        return {};
    }

    Timetable phrase() {
        Timetable timetable = every_midnight;
        if (take_keyword("manual")) {
            timetable = {.firing = Timetable::Firing::never};
        } else if (take_keyword("every")) {
            period(timetable);
        } else if (take_keyword("daily")) {
            time_of_day(timetable);
        } else if (take_keyword("weekly")) {
            timetable.weekdays = named_weekdays();
            time_of_day(timetable);
        } else {
            fail(offset_, R"("manual", "every", "daily", "weekly", an @ name or five cron fields)");
        }
        return timetable;
    }

    void period(Timetable &timetable) {
        const size_t start = offset_;
        const int count = is_letter(peek()) ? 1 : value(period_field);
        const bool in_minutes = take_keyword("minutes") || take_keyword("minute");
        if (!in_minutes && !take_keyword("hours") && !take_keyword("hour"))
            fail(offset_, R"("hours" or "minutes")");
        if (in_minutes ? 60 % count != 0 : count > 24)
            fail(start, period_field.description);
        timetable.minutes = values_between(0, 59, in_minutes ? count : 60);
        timetable.hours = values_between(0, 23, in_minutes ? 1 : count);
    }

    uint64_t named_weekdays() {
        if (!take_keyword("on"))
            fail(offset_, "\"on\"");
        uint64_t weekdays = 0;
        do {
            skip_spaces();
            if (const std::optional<int> weekday = take_name(weekday_field))
                weekdays |= only(*weekday);
            else
                fail(offset_, "the name of a day");
            skip_spaces();
        } while (take(','));
        return weekdays;
    }

    void time_of_day(Timetable &timetable) {
        if (!take_keyword("at"))
            fail(offset_, "\"at\"");
        timetable.hours = only(value(hour_field));
        if (!take(':'))
            fail(offset_, "\":\"");
        const size_t start = offset_;
        timetable.minutes = only(value(minute_field));
        if (offset_ != start + 2)
            fail(start, "two digits for the minute");
    }

    Timetable cron() {
        Timetable timetable;
        timetable.minutes = cron_field(minute_field);
        timetable.hours = cron_field(hour_field);
        const size_t days_start = offset_;
        const bool days_restricted = peek() != '*';
        cron_list([&] {
            if (take_word("l"))
                timetable.last_day = true;
            else
                timetable.days |= cron_range(day_field);
        });
        timetable.months = cron_field(month_field);
        timetable.either_day_suffices = days_restricted && peek() != '*';
        uint64_t weekdays = 0;
        cron_list([&] {
            if (const std::optional<int> weekday = take_last_weekday())
                timetable.last_weekdays |= only(*weekday);
            else
                weekdays |= cron_range(weekday_field);
        });
        // Sunday is both 0 and 7.
        timetable.weekdays = (weekdays | weekdays >> 7) & values_between(0, 6);
        if (!names_a_date(timetable))
            fail(days_start, "a day that one of the months has");
        return timetable;
    }

    uint64_t cron_field(const CronField &field) {
        uint64_t values = 0;
        cron_list([&] { values |= cron_range(field); });
        return values;
    }

    template <typename ReadItem>
    void cron_list(const ReadItem &read_item) {
        do
            read_item();
        while (take(','));
        if (offset_ < text_.size() && !is_space(peek()))
            fail(offset_, "a comma or a space");
        skip_spaces();
    }

    // Reads "5L" or "friL".
    std::optional<int> take_last_weekday() {
        for (int weekday = 0; weekday <= 7; weekday++) {
            const std::string_view name = weekday_names[weekday % 7];
            const std::array by_number{static_cast<char>('0' + weekday), 'l'};
            const std::array by_name{name[0], name[1], name[2], 'l'};
            if (take_word({by_number.data(), by_number.size()}) ||
                take_word({by_name.data(), by_name.size()}))
                return weekday % 7;
        }
        return std::nullopt;
    }

    uint64_t cron_range(const CronField &field) {
        int first = field.first;
        int last = field.last;
        if (!take('*')) {
            first = value(field);
            if (take('-'))
                last = range_end(field, first);
            else if (peek() != '/')
                last = first;
        }
        return values_between(first, last, take('/') ? value(step_field) : 1);
    }

    int range_end(const CronField &field, int first) {
        const size_t start = offset_;
        const int last = value(field);
        if (&field == &weekday_field && last == 0 && first > 0)
            return 7;
        if (last < first)
            fail(start, "an end of the range that is not before its start");
        return last;
    }

    int value(const CronField &field) {
        if (const std::optional<int> named = take_name(field))
            return *named;
        const size_t start = offset_;
        int number = 0;
        for (; is_digit(peek()); offset_++)
            number = std::min(number * 10 + (peek() - '0'), field.last + 1);
        if (offset_ > start && number >= field.first && number <= field.last)
            return number;
        fail(start, field.description);
        return field.first;
    }

    // Reads the name of a month or weekday, in full or as its first three letters.
    std::optional<int> take_name(const CronField &field) {
        for (size_t index = 0; index < field.names.size(); index++)
            if (take_word(field.names[index]) || take_word(field.names[index].substr(0, 3)))
                return field.first + static_cast<int>(index);
        return std::nullopt;
    }

    // Reads a given word, with any spaces around it.
    bool take_keyword(std::string_view word) {
        skip_spaces();
        const bool found = take_word(word);
        skip_spaces();
        return found;
    }

    bool take_word(std::string_view word) {
        for (size_t index = 0; index < word.size(); index++)
            if (to_lower(peek(index)) != word[index])
                return false;
        if (is_letter(peek(word.size())))
            return false;
        offset_ += word.size();
        return true;
    }

    bool take(char c) {
        const bool found = peek() == c;
        if (found)
            offset_++;
        return found;
    }

    void skip_spaces() {
        while (is_space(peek()))
            offset_++;
    }

    char peek(size_t ahead = 0) const {
        return offset_ + ahead < text_.size() ? text_[offset_ + ahead] : '\0';
    }

    void fail(size_t offset, const char *expected) {
        if (!error_)
            error_ = {offset, expected};
    }

    std::string_view text_;
    size_t offset_ = 0;
    std::optional<TimetableError> error_;
};

} // namespace

ParsedTimetable parse_timetable(std::string_view text) {
    return Parser(text).parse();
}

} // namespace feature_ext::jobs
