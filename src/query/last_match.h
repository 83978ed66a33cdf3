// The plain SQL that a LAST JOIN or ASOF JOIN becomes, and that views keep:
//
//     left LEFT JOIN LATERAL (SELECT * FROM right WHERE ... ORDER BY ..., position DESC LIMIT 1) ON true
//
// The position is a ctid or a row number, so that the last stored row wins a tie.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext {

// Whether an entry of a range table is such a subquery.
bool is_last_match(const RangeTblEntry *entry);

// As is_last_match(), but false if the last sort key is a row number that the user wrote.
bool picks_by_stored_order(const RangeTblEntry *entry);

// The prefix of the names of columns that hold a position.
inline constexpr const char *position_name = "stored_at";

} // namespace feature_ext
