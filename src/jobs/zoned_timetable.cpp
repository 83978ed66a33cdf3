#include "jobs/zoned_timetable.h"

#include "pg/time_zone.h"

extern "C" {
#include <mb/pg_wchar.h>
#include <utils/datetime.h>
#include <utils/timestamp.h>
}

namespace feature_ext::jobs {
namespace {

constexpr size_t max_timetable_bytes = 1024;

[[noreturn]] void fail_out_of_range() {
    ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE), errmsg("timestamp out of range"));
    pg_unreachable();
}

// Converts a wall-clock time to an instant, as AT TIME ZONE does.
int64_t instant_of(int64_t wall_time, void *zone) {
    pg_tm fields{};
    fsec_t fraction = 0;
    if (!IS_VALID_TIMESTAMP(wall_time) ||
        timestamp2tm(wall_time, nullptr, &fields, &fraction, nullptr, nullptr) != 0)
        fail_out_of_range();
    return wall_time + DetermineTimeZoneOffset(&fields, static_cast<pg_tz *>(zone)) * USECS_PER_SEC;
}

void report(const char *text, TimetableError error) {
    const char *rest = text + error.offset;
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("invalid schedule \"%s\"", text),
            *rest == '\0' ? errdetail("Expected %s at the end.", error.expected)
                          : errdetail("Expected %s at character %d: \"%s\".", error.expected,
                                      pg_mbstrlen_with_len(text, static_cast<int>(error.offset)) + 1, rest),
            errhint("Examples: \"every 6 hours\", \"daily at 09:00\", \"weekly on Mon, Fri at 09:00\", "
                    "\"@hourly\", \"*/15 8-18 * * 1-5\"."));
}

Timetable read_timetable(const char *timetable) {
    if (strlen(timetable) > max_timetable_bytes)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("a schedule cannot be longer than %zu bytes", max_timetable_bytes));
    const ParsedTimetable parsed = parse_timetable(timetable);
    if (parsed.error)
        report(timetable, *parsed.error);
    return parsed.timetable;
}

} // namespace

ZonedTimetable ZonedTimetable::read(const char *timetable, const char *time_zone) {
    return {read_timetable(timetable), time_zone_named(time_zone)};
}

ZonedTimetable ZonedTimetable::read_stored(const char *timetable, const char *time_zone) {
    pg_tz *zone = pg_tzset(time_zone);
    return {read_timetable(timetable), zone != nullptr ? zone : time_zone_named(time_zone)};
}

std::optional<ZonedTimetable> ZonedTimetable::try_read_stored(const char *timetable, const char *time_zone) {
    const ParsedTimetable parsed = parse_timetable(timetable);
    pg_tz *zone = pg_tzset(time_zone);
    if (parsed.error || zone == nullptr)
        return std::nullopt;
    return ZonedTimetable(parsed.timetable, zone);
}

std::optional<TimestampTz> ZonedTimetable::next_slot(TimestampTz after) const {
    // Slots can be 40 years apart, and the search looks one beyond its result.
    if (after < MIN_TIMESTAMP || after > END_TIMESTAMP - 100 * 366 * USECS_PER_DAY)
        fail_out_of_range();
    return jobs::next_slot(timetable_, {instant_of, zone_}, after);
}

std::optional<TimestampTz> ZonedTimetable::first_slot(TimestampTz now) const {
    return timetable_.firing == Timetable::Firing::once ? now : next_slot(now);
}

} // namespace feature_ext::jobs
