// PostgreSQL's time zones.
#pragma once

#include "kernels/calendar.h"
#include "pg/scanner.h"

extern "C" {
#include <pgtime.h>
}

namespace feature_ext {

// Reads an offset such as Z, +8, +08, +0800 or +08:00, as seconds east of UTC.
std::optional<int> scan_offset(Scanner &scanner);

// The seconds east of a zone whose name is an offset, such as +08:00, UTC+8, GMT-3:30 or UTC.
std::optional<int> offset_named(std::string_view name);

// Finds a zone by its name, or gives null. An offset lies east of Greenwich, as in ISO 8601. PostgreSQL
// itself would read UTC+8 as POSIX does, as eight hours west.
pg_tz *find_time_zone(const char *name);

// As find_time_zone, but an unknown name is an error.
pg_tz *time_zone_named(const char *name);

kernels::ZoneRules rules_of(const pg_tz *zone);

} // namespace feature_ext
