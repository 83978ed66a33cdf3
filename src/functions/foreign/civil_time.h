// A timestamp as its calendar and clock fields, for the functions that read and write times.
#pragma once

#include "pg/postgres.h"

#include <optional>

extern "C" {
#include <utils/datetime.h>
}

namespace feature_ext {

inline constexpr std::array<std::string_view, MONTHS_PER_YEAR> month_names{
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};
inline constexpr std::array<std::string_view, 7> day_names{"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                           "Thursday", "Friday", "Saturday"};

struct CivilTime {
    // Raises an error for an infinite time.
    static CivilTime of(Timestamp timestamp) {
        pg_tm time{};
        fsec_t microsecond = 0;
        if (TIMESTAMP_NOT_FINITE(timestamp) ||
            timestamp2tm(timestamp, nullptr, &time, &microsecond, nullptr, nullptr) != 0)
            ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE), errmsg("timestamp out of range"));
        return {time.tm_year, time.tm_mon, time.tm_mday, time.tm_hour, time.tm_min, time.tm_sec, microsecond};
    }

    int day_of_year() const { return date2j(year, month, day) - date2j(year, 1, 1) + 1; }
    int days_since_sunday() const { return j2day(date2j(year, month, day)); }

    // The timestamp of these fields, or nothing if they are out of range.
    std::optional<Timestamp> timestamp() const {
        constexpr int last_year = 290'000;
        if (year > last_year || month < 1 || month > MONTHS_PER_YEAR || day < 1 ||
            day > day_tab[isleap(year) ? 1 : 0][month - 1] || hour >= HOURS_PER_DAY ||
            minute >= MINS_PER_HOUR || second >= SECS_PER_MINUTE)
            return std::nullopt;
        return (date2j(year, month, day) - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY + hour * USECS_PER_HOUR +
               minute * USECS_PER_MINUTE + second * USECS_PER_SEC + microsecond;
    }

    // Only the year may be negative.
    int year = 1970;
    int month = 1;
    int day = 1;
    int hour = 0;
    int minute = 0;
    int second = 0;
    int microsecond = 0;
};

} // namespace feature_ext
