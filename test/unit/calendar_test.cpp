#include "kernels/calendar.h"

#include <chrono>
#include <gtest/gtest.h>
#include <map>
#include <random>

namespace feature_ext::kernels {
namespace {

constexpr int64_t minute = 60'000'000;
constexpr int64_t day = Calendar::microseconds_per_day;
constexpr int64_t step = 15 * minute;

// The offset from each instant on.
using Zone = std::map<int64_t, int64_t>;

ZoneRules::Stretch stretch_from(int64_t time, const void *rules) {
    const auto *zone = static_cast<const Zone *>(rules);
    const auto next = zone->upper_bound(time);
    return {std::prev(next)->second, next == zone->end() ? std::nullopt : std::optional(next->first)};
}

bool is_boundary_on_wall(Period period, int64_t wall) {
    using namespace std::chrono;
    if (period == Period::hour || wall % day != 0)
        return period == Period::hour && wall % (60 * minute) == 0;
    const sys_days date = sys_days{2000y / 1 / 1} + days{wall / day};
    const bool is_first = year_month_day{date}.day() == 1d;
    return period == Period::day || (period == Period::week && weekday{date} == Monday) ||
           (period == Period::month && is_first) ||
           (period == Period::year && is_first && year_month_day{date}.month() == January);
}

// Watches the clocks, a step at a time.
std::vector<int64_t> boundaries_of(Period period, const Zone &zone, int64_t begin, int64_t end) {
    std::vector<int64_t> boundaries;
    int64_t seen = begin + stretch_from(begin, &zone).offset - step;
    for (int64_t time = begin; time < end; time += step) {
        const int64_t wall = time + stretch_from(time, &zone).offset;
        if (period == Period::hour)
            seen = std::min(seen, wall - step);
        bool passes_one = false;
        while (seen < wall)
            passes_one = is_boundary_on_wall(period, seen += step) || passes_one;
        if (passes_one)
            boundaries.push_back(time);
    }
    return boundaries;
}

TEST(Calendar, AgreesWithWatchingTheClocksOfRandomZones) {
    std::mt19937 random(1);
    constexpr int64_t begin = -400 * day;
    constexpr int64_t end = 400 * day;
    for (int round = 0; round < 6; ++round) {
        Zone zone{{INT64_MIN, 0}};
        // Changes of up to a day, many of them around midnight.
        for (int64_t time = begin + day; round > 0 && time < end; time += (1 + random() % 3) * day) {
            const int64_t steps = round % 2 == 0 ? 4 : 48;
            const auto draw = [&] {
                return (static_cast<int64_t>(random() % (2 * steps + 1)) - steps) * step;
            };
            zone[time + draw() / 2 / step * step] = draw();
        }
        for (const Period period : {Period::hour, Period::day, Period::week, Period::month, Period::year}) {
            Calendar calendar(period, {stretch_from, &zone}, begin);
            const std::vector<int64_t> boundaries = boundaries_of(period, zone, begin, end);
            ASSERT_GE(boundaries.size(), 2U);
            for (int64_t number = calendar.number_of(begin); const int64_t boundary : boundaries) {
                ASSERT_EQ(calendar.time_of(number), boundary) << round << " " << static_cast<int>(period);
                ASSERT_EQ(calendar.number_of(boundary - 1), number);
                ASSERT_EQ(calendar.number_of(boundary), number);
                ASSERT_EQ(calendar.number_of(boundary + 1), ++number);
            }
        }
    }
}

// Whether a day is the first of a month, quarter or year, found by counting from the start of its year.
bool starts_period(Period period, const CalendarRules &rules, std::chrono::sys_days date) {
    using namespace std::chrono;
    const year_month_day civil{date};
    const month first_month(rules.first_month + 1);
    if (!rules.weeks_before_month)
        return civil.day() == 1d && (civil.month() - first_month).count() % months_in(period) == 0;
    for (year start = civil.year() - years{1}; start <= civil.year() + years{1}; ++start) {
        sys_days first = sys_days{start / first_month / 1} - days{3};
        while (weekday{first} != weekday(rules.first_weekday))
            ++first;
        for (int64_t at = 0; at < 12; at += months_in(period)) {
            if (first + weeks{at / 3 * 13 + (*rules.weeks_before_month)[at % 3]} == date)
                return true;
        }
    }
    return false;
}

TEST(Periods, AgreeWithCountingDaysInFiscalAndRetailCalendars) {
    using namespace std::chrono;
    using Weeks = std::optional<std::array<int, 3>>;
    const std::array<Weeks, 4> patterns{Weeks{}, Weeks{{0, 4, 9}}, Weeks{{0, 4, 8}}, Weeks{{0, 5, 9}}};
    for (int round = 0; round < 48; ++round) {
        const CalendarRules rules{round % 7, round / 4, patterns[round % 4]};
        for (const Period period : {Period::week, Period::month, Period::quarter, Period::year}) {
            const Periods periods(period, day, rules);
            for (int64_t number = -1100; number < 1100; ++number) {
                const sys_days date = sys_days{2000y / 1 / 1} + days{number};
                const bool is_first = period == Period::week ? weekday{date} == weekday(rules.first_weekday)
                                                             : starts_period(period, rules, date);
                const int64_t found = periods.number_of(number * day);
                ASSERT_EQ(found - periods.number_of(number * day - 1), is_first ? 1 : 0)
                    << round << " " << number;
                ASSERT_EQ(periods.start_of(found) == number * day, is_first) << round << " " << number;
            }
        }
    }
}

TEST(Calendar, CountsInDaysAndFarFromToday) {
    Calendar weeks(Period::week, 1);
    EXPECT_EQ(weeks.time_of(weeks.number_of(-4)), 2);
    EXPECT_EQ(weeks.time_of(weeks.number_of(-5)), -5);

    Calendar years(Period::year, 1);
    constexpr int64_t four_million_years = int64_t{146'097} * 10'000;
    EXPECT_EQ(years.number_of(four_million_years), 4'000'000);
    EXPECT_EQ(years.time_of(4'000'001), four_million_years + 366);

    EXPECT_EQ(Calendar(Period::year, day).time_of(-INT32_MAX), INT64_MIN);
    EXPECT_EQ(Calendar(Period::minute, day).time_of(-1), -minute);
}

} // namespace
} // namespace feature_ext::kernels
