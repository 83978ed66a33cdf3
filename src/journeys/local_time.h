// Times as a data view shows them. A local time is what a clock in its time zone reads, as a Timestamp.
#pragma once

#include "journeys/json.h"
#include "kernels/calendar.h"

#include <optional>

extern "C" {
#include <datatype/timestamp.h>
#include <pgtime.h>
}

namespace feature_ext::journeys {

using kernels::floor_divide;
using kernels::Period;

// The ids of the date dimensions, from the shortest period to the longest.
inline constexpr std::array period_dimensions{"daterangeminute", "daterangehour",  "daterangeday",
                                              "daterangeweek",   "daterangemonth", "daterangequarter",
                                              "daterangeyear"};

// The period of a date dimension, or none for any other id.
std::optional<Period> period_of(std::string_view dimension);
// The period that a word from "minute" to "year" names. `setting` is for the error message.
Period period_named(const char *setting, const char *name);

// An upper bound on the microseconds in such a period, in any calendar.
int64 greatest_length(Period period);

// The microseconds in an interval, with days of 24 hours and months of 30 days. A negative one is an error.
int64 duration_of(const char *setting, const char *interval);

// Prints a local time in ISO style, whatever the settings are.
const char *time_text(Timestamp local);
Timestamp time_from_text(const char *text);
// Parses an instant, which is in UTC unless the text names a zone. Text whose meaning depends on DateStyle is
// an error.
TimestampTz instant_from_text(const char *text);

// Converts instants to a data view's local time.
class LocalClock {
public:
    explicit LocalClock(const Json &settings);

    Timestamp local(TimestampTz time) {
        const int64 day = floor_divide(time, USECS_PER_DAY);
        Offsets &offsets = offsets_[day & (offsets_.size() - 1)];
        if (offsets.day != day) [[unlikely]]
            offsets = offsets_on(day);
        return time + (time < offsets.change ? offsets.before : offsets.after);
    }

    // No local time is further than this from UTC.
    int64 greatest_offset() const;
    // The unit for which date_trunc of the time in UTC gives the start of the period, or null if there is
    // none.
    const char *truncation_to(Period period) const;

    // Parses a local time. A zone in the text converts the time only with `heeds_zone`, since SQL's cast to
    // timestamp ignores it.
    Timestamp local_from_text(const char *text, bool heeds_zone = true);
    Timestamp local_before_now(const char *interval);
    void add_months(std::span<TimestampTz> times, int64 months) const;

    // The periods of local time, by the data view's calendar settings.
    kernels::Periods periods(Period period) const { return {period, USECS_PER_DAY, rules_}; }

private:
    // The zone's offsets on one day, before and after its change. Clocks change at most once a day.
    struct Offsets {
        int64 day = PG_INT64_MAX;
        TimestampTz change = 0;
        int64 before = 0;
        int64 after = 0;
    };

    Offsets offsets_on(int64 day) const;

    pg_tz *zone_;
    kernels::CalendarRules rules_;
    std::array<Offsets, 512> offsets_{};
};

} // namespace feature_ext::journeys
