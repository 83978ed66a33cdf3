// The key of a lookup must be unique, or a join with it multiplies events.
//
// A view cannot depend on an index in a way that pg_dump keeps. So it has the condition
// feature_ext.is_lookup_key(key), which the planner checks and then drops. A table that loses an index has
// its queries planned anew.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <access/attnum.h>
}

namespace feature_ext::journeys {

void check_lookup_key(Oid table, AttrNumber column);

} // namespace feature_ext::journeys
