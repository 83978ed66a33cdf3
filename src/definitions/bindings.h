// A definition's bindings are what its text meant when it was made. A restored definition must have the same
// bindings as the dropped one.
#pragma once

#include "definitions/definition.h"

namespace feature_ext::definitions {

// Returns the bindings as text, for comparison. They are:
//
//     for a feature view      the schemas of its tables, the columns that it reads, and its dates and times
//     for a service version   its features, its views' queries and bindings, and its lookup keys
//     for a default version   the name of that version's view
//
// They hold no OID and no table's name, which a rebuild changes. Only the view itself is locked.
const char *bindings_of(Oid view, Kind kind);

} // namespace feature_ext::definitions
