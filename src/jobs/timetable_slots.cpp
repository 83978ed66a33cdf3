// Finds a timetable's next slot. A timetable names wall-clock times, and each of them is one instant. Around
// a change of the zone's offset those instants are out of order: on the day when clocks skip from 02:00 to
// 03:00, "02:30" comes after "03:15".
#include "jobs/timetable.h"

#include "kernels/calendar.h"

#include <algorithm>
#include <chrono>
#include <limits>

namespace feature_ext::jobs {
namespace {

using kernels::floor_divide;

constexpr int64_t minute_length = 60'000'000;
constexpr int64_t minutes_per_day = 24 * 60;
constexpr int64_t day_length = minutes_per_day * minute_length;
// Dates and weekdays repeat after 400 years.
constexpr int64_t days_per_cycle = 146'097;

bool contains(uint64_t set, uint64_t value) {
    return (set >> value & 1) != 0;
}

bool fires_on(const Timetable &timetable, int64_t day_number) {
    using namespace std::chrono;
    const sys_days day = sys_days{2000y / January / 1} + days{day_number % days_per_cycle};
    const year_month_day date{day};
    const auto days_left = (sys_days{date.year() / date.month() / last} - day).count();
    const unsigned day_of_week = weekday{day}.c_encoding();
    const bool by_date =
        contains(timetable.days, unsigned{date.day()}) || (timetable.last_day && days_left == 0);
    const bool by_weekday = contains(timetable.weekdays, day_of_week) ||
                            (contains(timetable.last_weekdays, day_of_week) && days_left < 7);
    return contains(timetable.months, unsigned{date.month()}) &&
           (timetable.either_day_suffices ? by_date || by_weekday : by_date && by_weekday);
}

int64_t next_wall_time(const Timetable &timetable, int64_t after) {
    const int64_t first_minute = floor_divide(after, minute_length) + 1;
    int64_t day = floor_divide(first_minute, minutes_per_day);
    for (int64_t minute = first_minute - day * minutes_per_day;; day++, minute = 0) {
        if (!fires_on(timetable, day))
            continue;
        for (; minute < minutes_per_day; minute++)
            if (contains(timetable.hours, minute / 60) && contains(timetable.minutes, minute % 60))
                return day * day_length + minute * minute_length;
    }
}

struct Offsets {
    int64_t least = std::numeric_limits<int64_t>::max();
    int64_t greatest = std::numeric_limits<int64_t>::min();
};

// How far the zone's clocks are ahead of UTC around a time. No zone keeps an offset for less than a day.
Offsets offsets_near(TimeZone zone, int64_t time) {
    Offsets offsets;
    for (int64_t wall = time - 2 * day_length; wall <= time + 2 * day_length; wall += day_length) {
        const int64_t offset = wall - zone.instant_of(wall, zone.rules);
        offsets = {std::min(offsets.least, offset), std::max(offsets.greatest, offset)};
    }
    return offsets;
}

} // namespace

std::optional<int64_t> next_slot(const Timetable &timetable, TimeZone zone, int64_t after) {
    if (timetable.firing != Timetable::Firing::repeatedly)
        return std::nullopt;

    int64_t wall = after + offsets_near(zone, after).least;
    int64_t slot = after;
    while (slot <= after) {
        wall = next_wall_time(timetable, wall);
        slot = zone.instant_of(wall, zone.rules);
    }

    const int64_t last_candidate = slot + offsets_near(zone, slot).greatest;
    while ((wall = next_wall_time(timetable, wall)) < last_candidate)
        if (const int64_t candidate = zone.instant_of(wall, zone.rules); candidate > after)
            slot = std::min(slot, candidate);
    return slot;
}

} // namespace feature_ext::jobs
