#include "kernels/calendar.h"

#include <algorithm>
#include <chrono>

namespace feature_ext::kernels {
namespace {

// Dates repeat after 400 years. Working within one such cycle keeps to the years that std::chrono supports.
constexpr int64_t days_per_cycle = 146'097;
constexpr int64_t months_per_cycle = int64_t{400} * 12;
constexpr std::chrono::year_month_day first_day{std::chrono::year{2000} / 1 / 1};
constexpr int64_t first_sunday = 1; // 2000-01-02
constexpr int64_t weeks_per_quarter = 13;

int64_t saturated(__int128 value) {
    return static_cast<int64_t>(std::clamp<__int128>(value, INT64_MIN, INT64_MAX));
}

int64_t month_of_day(int64_t day) {
    using namespace std::chrono;
    const int64_t cycle = floor_divide(day, days_per_cycle);
    const year_month_day date{sys_days{first_day} + days{day - cycle * days_per_cycle}};
    return cycle * months_per_cycle + (date.year() / date.month() - first_day.year() / January).count();
}

int64_t first_day_of_month(int64_t month) {
    using namespace std::chrono;
    const int64_t cycle = floor_divide(month, months_per_cycle);
    const sys_days day{first_day + months{month - cycle * months_per_cycle}};
    return cycle * days_per_cycle + (day - sys_days{first_day}).count();
}

} // namespace

Periods::Periods(Period period, int64_t units_per_day, const CalendarRules &rules)
    : rules_(rules), units_per_day_(units_per_day), length_(fixed_length_of(period, units_per_day)),
      months_(months_in(period)) {
    if (period == Period::week)
        origin_ = (first_sunday + rules.first_weekday) * units_per_day;
}

int64_t Periods::start_of(int64_t number) const {
    if (length_ != 0)
        return saturated(__int128{number} * length_ + origin_);
    return saturated(__int128{first_day_of(number * months_)} * units_per_day_);
}

// Month 0 is the first month of the year that starts in 2000.
int64_t Periods::first_day_of(int64_t month) const {
    if (!rules_.weeks_before_month)
        return first_day_of_month(month + rules_.first_month);
    const int64_t in_year = month - 12 * floor_divide(month, 12);
    const int64_t week_origin = first_sunday + rules_.first_weekday;
    const int64_t nearest_week =
        floor_divide(first_day_of_month(month - in_year + rules_.first_month) - week_origin + 3, 7);
    return week_origin +
           7 * (nearest_week + in_year / 3 * weeks_per_quarter + (*rules_.weeks_before_month)[in_year % 3]);
}

int64_t Periods::number_by_months(int64_t wall) const {
    const int64_t day = floor_divide(wall, units_per_day_);
    int64_t month = month_of_day(day) - rules_.first_month;
    // A retail month starts within two weeks of the Gregorian month of the same name.
    if (rules_.weeks_before_month)
        month += day < first_day_of(month) ? -1 : day >= first_day_of(month + 1) ? 1 : 0;
    return floor_divide(month, months_);
}

Calendar::Calendar(Period period, ZoneRules zone, int64_t earliest) : Calendar(period, microseconds_per_day) {
    const ZoneRules::Stretch first = zone.stretch_from(earliest, zone.zone);
    zone_ = zone;
    eras_.push_back({INT64_MIN, first.offset, INT64_MIN, 0});
    next_era_ = first.end;
}

void Calendar::add_era(int64_t begin) {
    check_interrupts();
    const Era before = eras_.back();
    const ZoneRules::Stretch stretch = zone_.stretch_from(begin, zone_.zone);
    next_era_ = stretch.end;

    const int64_t unreached =
        std::max(wall_number(begin + before.offset), before.first_number - before.shift);
    int64_t first = wall_number(begin + stretch.offset);
    if (first > unreached && periods_.start_of(first) != begin + stretch.offset)
        --first; // all that the clocks jumped over becomes one boundary, at the jump
    else if (first < unreached && period_ >= Period::day)
        first = unreached;
    eras_.push_back({begin, stretch.offset, unreached + before.shift, unreached + before.shift - first});
}

const Calendar::Era &Calendar::last_era_up_to(int64_t Era::*field, int64_t value) {
    while (next_era_ && eras_.back().*field <= value)
        add_era(*next_era_);
    const bool is_too_early = latest_found_ + 1 < eras_.size() && eras_[latest_found_ + 1].*field <= value;
    if (is_too_early || eras_[latest_found_].*field > value)
        latest_found_ = std::ranges::upper_bound(eras_, value, {}, field) - eras_.begin() - 1;
    return eras_[latest_found_];
}

int64_t Calendar::number_in_zone(int64_t time) {
    const Era &era = last_era_up_to(&Era::begin, time);
    if (time == era.begin)
        return era.first_number;
    return std::max(wall_number(time + era.offset) + era.shift, era.first_number);
}

int64_t Calendar::time_in_zone(int64_t number) {
    const Era &era = last_era_up_to(&Era::first_number, number);
    return std::max(saturated(__int128{periods_.start_of(number - era.shift)} - era.offset), era.begin);
}

} // namespace feature_ext::kernels
