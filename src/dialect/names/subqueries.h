// Qualifiers that OpenMLDB accepts and PostgreSQL does not.
#pragma once

#include "dialect/names/columns.h"

namespace feature_ext::dialect {

// A subquery with no alias answers to the names in its own FROM clause: t.c in FROM (SELECT * FROM t).
FoundTable find_unnamed_subquery(Statement &statement, ParseState *state, const char *name, int location);

// An alias may be written with a database before it: db.a.c in FROM t AS a.
FoundTable find_aliased_table(Statement &statement, ParseState *state, const char *name, int location);

} // namespace feature_ext::dialect
