// PostgreSQL's time zones.
#pragma once

#include "kernels/calendar.h"
#include "pg/postgres.h"

extern "C" {
#include <pgtime.h>
}

namespace feature_ext {

// Null if there is no such zone. A bare offset is none, because PostgreSQL takes its sign one way in some
// places and the other way in others.
pg_tz *find_time_zone(const char *name);

// The same, but it raises an error.
pg_tz *time_zone_named(const char *name);

kernels::ZoneRules rules_of(const pg_tz *zone);

} // namespace feature_ext
