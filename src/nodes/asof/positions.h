// Writes the position of a LAST JOIN's right rows in plain SQL, which a view can keep and Citus can send.
// query/last_match_order.h turns that into the real position before planning.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext::join {

// Columns that put the rows of the query's only FROM item in stored order. They are ctids where those can be
// had, since an index can then still serve the query, and otherwise a row number. The item may be replaced by
// one with further columns.
List *add_positions(Query *query);

} // namespace feature_ext::join
