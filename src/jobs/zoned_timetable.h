// A timetable in one of PostgreSQL's time zones.
#pragma once

#include "jobs/timetable.h"
#include "pg/postgres.h"

extern "C" {
#include <datatype/timestamp.h>
#include <pgtime.h>
}

namespace feature_ext::jobs {

class ZonedTimetable {
public:
    // Reads a user's timetable and zone. A syntax error gives its position in the text.
    static ZonedTimetable read(const char *timetable, const char *time_zone);
    // These two take a zone as zone_name() gave it, in which an offset has the sign that PostgreSQL gives it.
    static ZonedTimetable read_stored(const char *timetable, const char *time_zone);
    static std::optional<ZonedTimetable> try_read_stored(const char *timetable, const char *time_zone);

    std::optional<TimestampTz> next_slot(TimestampTz after) const;
    // The first slot of a schedule that is created or enabled now.
    std::optional<TimestampTz> first_slot(TimestampTz now) const;

    const char *zone_name() const { return pg_get_timezone_name(zone_); }

private:
    ZonedTimetable(const Timetable &timetable, pg_tz *zone) : timetable_(timetable), zone_(zone) {}

    Timetable timetable_;
    pg_tz *zone_;
};

} // namespace feature_ext::jobs
