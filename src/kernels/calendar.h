// The calendar arithmetic of timelines and reports. Periods numbers the minutes, days, months and so on of a
// wall clock. Calendar builds on it to find the instants at which those periods end in a time zone.
#pragma once

#include "kernels/host.h"

#include <array>
#include <optional>

namespace feature_ext::kernels {

// Divides and rounds toward minus infinity. The divisor must be positive.
inline int64_t floor_divide(int64_t dividend, int64_t divisor) {
    return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

// The periods that a timeline can name come first, ordered by length. Only reports have quarters.
enum class Period { minute, hour, day, week, month, year, quarter };

// The months in a month, quarter or year, and 0 for a shorter period.
constexpr int64_t months_in(Period period) {
    return period == Period::year ? 12 : period == Period::quarter ? 3 : period == Period::month ? 1 : 0;
}

// The length of a minute, hour, day or week, and 0 for a longer period.
constexpr int64_t fixed_length_of(Period period, int64_t units_per_day) {
    constexpr std::array<int64_t, 4> minutes{1, 60, 24 * 60, 7 * 24 * 60};
    return period <= Period::week ? minutes[static_cast<size_t>(period)] * units_per_day / (24 * 60) : 0;
}

// Where weeks, months and years begin. The default is the Gregorian calendar with ISO weeks.
struct CalendarRules {
    int first_weekday = 1; // 0 is Sunday
    int first_month = 0;   // 0 is January
    // For a retail calendar such as 4-5-4, how many weeks of a quarter come before each of its months. Such a
    // year starts on the first weekday that is nearest to the start of the first month.
    std::optional<std::array<int, 3>> weeks_before_month = {};
};

// Gives consecutive numbers to the periods of one kind. Times are wall-clock times, counted in units from
// 2000-01-01 00:00, and a period must be a whole number of units.
class Periods {
public:
    Periods(Period period, int64_t units_per_day, const CalendarRules &rules = {});

    // The number of the period that contains the time.
    int64_t number_of(int64_t wall) const {
        return length_ != 0 ? floor_divide(wall - origin_, length_) : number_by_months(wall);
    }
    // The time at which a period starts, clamped to the range of the result.
    int64_t start_of(int64_t number) const;

private:
    int64_t number_by_months(int64_t wall) const;
    int64_t first_day_of(int64_t month) const;

    CalendarRules rules_;
    int64_t units_per_day_;
    int64_t length_; // 0 if the period is counted in months
    int64_t months_;
    int64_t origin_ = 0; // the start of period 0, if the length is fixed
};

// A time zone's offsets from UTC. Times and offsets are in microseconds, and times count from 2000-01-01.
struct ZoneRules {
    struct Stretch {
        int64_t offset;             // how far the clocks are ahead of UTC
        std::optional<int64_t> end; // the next instant at which that may change
    };

    Stretch (*stretch_from)(int64_t time, const void *zone);
    const void *zone;
};

// The instants at which periods end, called boundaries, numbered consecutively.
//
// In a time zone, a boundary is an instant at which the clocks show the start of a period, or jump forwards
// over it. An hour that they show twice ends twice. A day or anything longer ends only the first time.
class Calendar {
public:
    static constexpr int64_t microseconds_per_day = 86'400'000'000;

    // With no time zone. Times are counted as in Periods.
    Calendar(Period period, int64_t units_per_day) : period_(period), periods_(period, units_per_day) {}
    // In a time zone, for times from `earliest` on.
    Calendar(Period period, ZoneRules zone, int64_t earliest);

    // The number of the first boundary at or after the time.
    int64_t number_of(int64_t time) { return has_zone() ? number_in_zone(time) : wall_number(time); }
    // The time of a boundary, clamped to the range of the result.
    int64_t time_of(int64_t number) {
        Boundary &recent = recent_[static_cast<uint64_t>(number) % recent_.size()];
        if (recent.number != number) [[unlikely]]
            recent = {number, has_zone() ? time_in_zone(number) : periods_.start_of(number)};
        return recent.time;
    }

private:
    struct Boundary {
        int64_t number = INT64_MIN;
        int64_t time = INT64_MIN;
    };

    // A span of time during which the zone's offset stays the same.
    struct Era {
        int64_t begin;
        int64_t offset;
        int64_t first_number;
        int64_t shift; // a boundary's number minus its number in wall-clock time
    };

    bool has_zone() const { return !eras_.empty(); }
    int64_t wall_number(int64_t wall) const { return periods_.number_of(wall - 1) + 1; }
    int64_t number_in_zone(int64_t time);
    int64_t time_in_zone(int64_t number);
    const Era &last_era_up_to(int64_t Era::*field, int64_t value);
    void add_era(int64_t begin);

    Period period_;
    Periods periods_;

    ZoneRules zone_{};
    Vector<Era> eras_; // computed only as far as they have been needed
    std::optional<int64_t> next_era_;
    size_t latest_found_ = 0;

    // A cache, because one partition after another asks for the same boundaries.
    std::array<Boundary, 512> recent_{};
};

} // namespace feature_ext::kernels
