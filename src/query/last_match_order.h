// A stored LAST JOIN or ASOF JOIN writes the position of its right rows in plain SQL: as tableoid and ctid,
// or as a row number. Before planning, this replaces those by the position that position.h defines.
#pragma once

#include "query/position.h"

namespace feature_ext {

// Whether the entry is the right side of such a join, and not a lateral subquery that a user wrote.
bool is_lowered_join(const RangeTblEntry *entry);

// Replaces the last sort keys of `last_match`, which is the subquery of such an entry.
void order_last_match(const QueryLevel &last_match, PositionFinder &positions);

} // namespace feature_ext
