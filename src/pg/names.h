// Finding things by a name that a user has given.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <nodes/primnodes.h>
}

namespace feature_ext {

// Parses a name as SQL writes it, with or without its schema.
RangeVar *parse_name(const char *name);

// Whether two names differ at most in case. A null pointer equals no name, not even another null pointer.
bool same_name(const char *a, const char *b);

// The OIDs of the tables and views that go by this name in any case. They are in a schema of that name that
// the user may use or, without one, on the search path. This reads through pg_class.
List *tables_named(const char *schema, const char *name);

// The names of a relation's columns, as String nodes in order. It takes no lock.
List *column_names_of(Oid relation);

// Finds a column by its name in any case, preferring an exact match. It gives InvalidAttrNumber if there is
// none, or only a system column.
AttrNumber column_in_any_case(Oid relation, const char *name);

} // namespace feature_ext
