// The order in which a query's rows were stored.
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

// Likewise, but gives NIL and changes nothing where there are no ctids.
List *add_ctids(Query *query);

} // namespace feature_ext::join
