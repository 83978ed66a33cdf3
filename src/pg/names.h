// Finding things by a name in any case.
#pragma once

#include "pg/postgres.h"

namespace feature_ext {

// Whether two names differ at most in case. nullptr is like no name.
bool same_name(const char *a, const char *b);

// The OIDs of the tables and views that go by this name in any case. They are in a schema of that name that
// the user may use or, without one, on the search path. This reads through pg_class.
List *tables_named(const char *schema, const char *name);

// The names of a relation's columns, as String nodes in order. It takes no lock.
List *column_names_of(Oid relation);

} // namespace feature_ext
