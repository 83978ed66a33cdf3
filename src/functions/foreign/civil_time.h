#pragma once

#include "pg/postgres.h"

#include <optional>

extern "C" {
#include <utils/datetime.h>
}

namespace feature_ext {

struct CivilTime {
    // Nothing if there is no such time.
    std::optional<Timestamp> timestamp() const {
        constexpr int last_year = 290'000;
        if (year > last_year || month < 1 || month > MONTHS_PER_YEAR || day < 1 ||
            day > day_tab[isleap(year) ? 1 : 0][month - 1] || hour >= HOURS_PER_DAY ||
            minute >= MINS_PER_HOUR || second >= SECS_PER_MINUTE)
            return std::nullopt;
        return (date2j(year, month, day) - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY + hour * USECS_PER_HOUR +
               minute * USECS_PER_MINUTE + second * USECS_PER_SEC + microsecond;
    }

    // None is negative.
    int year = 1970;
    int month = 1;
    int day = 1;
    int hour = 0;
    int minute = 0;
    int second = 0;
    int microsecond = 0;
};

} // namespace feature_ext
