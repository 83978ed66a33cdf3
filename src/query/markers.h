// Recognises the extension's own functions in an analysed query. A marker is a call of one that is there only
// to record something in a stored query, such as the text of a feature view.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext {

bool is_own_function(Oid function);

// The arguments of the marker that is the query's whole WHERE clause, or NIL.
const List *marker_arguments(const Query *query, std::string_view marker);

} // namespace feature_ext
