// Text as Spark reads it where a date or a time is wanted: ISO 8601 cut off after any field, or else NULL.
// PostgreSQL's own reader would guess at 01/02/03, and fail on the rest.
#include "functions/foreign/civil_time.h"
#include "functions/foreign/zones.h"

extern "C" {
#include <utils/date.h>
}

using namespace feature_ext;

namespace {

// Whether every field was there. One that is missing keeps its value, and leaves its separator unread.
bool scan_fields(Scanner &scanner, std::string_view separator, std::initializer_list<int *> fields) {
    for (int *field : fields) {
        Scanner ahead = scanner;
        const std::optional<int> value = ahead.take(separator) ? ahead.number(1, 2) : std::nullopt;
        if (!value)
            return false;
        *field = *value;
        scanner = ahead;
    }
    return true;
}

// Leaves the scanner at the time of day, if the text has one.
std::optional<CivilTime> scan_date(Scanner &scanner) {
    const std::optional<int> year = scanner.number(4, 6);
    if (!year)
        return std::nullopt;
    CivilTime time{.year = *year};
    const bool is_whole = scan_fields(scanner, "-", {&time.month, &time.day});
    if (scanner.rest.empty() || (is_whole && (scanner.rest.front() == ' ' || scanner.rest.front() == 'T')))
        return time;
    return std::nullopt;
}

std::optional<Timestamp> read_time(std::string_view text) {
    Scanner scanner{trimmed(text)};
    std::optional<CivilTime> time = scan_date(scanner);
    if (!time)
        return std::nullopt;
    const bool has_seconds = !scanner.rest.empty() &&
                             scan_fields(scanner, scanner.rest.substr(0, 1), {&time->hour}) &&
                             scan_fields(scanner, ":", {&time->minute, &time->second});
    if (has_seconds && scanner.take("."))
        time->microsecond = scanner.microseconds(scanner.count_digits());
    const std::optional<Timestamp> local = time->timestamp();
    if (!local || scanner.rest.empty())
        return local;
    const std::optional<Zone> zone = has_seconds ? Zone::named(trimmed(scanner.rest)) : std::nullopt;
    return zone ? std::optional(zone->to_utc(*local)) : std::nullopt;
}

} // namespace

SQL_FUNCTION(feature_ext_utc_of_text) {
    const std::optional<Timestamp> time = read_time(text_argument(fcinfo, 0));
    fcinfo->isnull = !time;
    PG_RETURN_TIMESTAMP(time.value_or(0));
}

// Whatever follows the date is ignored, even a zone.
SQL_FUNCTION(feature_ext_date_of_text) {
    Scanner scanner{trimmed(text_argument(fcinfo, 0))};
    const std::optional<CivilTime> date = scan_date(scanner);
    const std::optional<Timestamp> midnight = date ? date->timestamp() : std::nullopt;
    fcinfo->isnull = !midnight;
    PG_RETURN_DATEADT(static_cast<DateADT>(midnight.value_or(0) / USECS_PER_DAY));
}
