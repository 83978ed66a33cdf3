// Runs SQL that the extension writes with the current user's rights, so that PostgreSQL checks them. For the
// rights of the extension's owner, see own_sql.h.
#pragma once

#include "pg/function_ref.h"
#include "pg/postgres.h"

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext {

// Runs one command under the current search path.
void run_as_user(const char *sql);

// Does the work with only pg_catalog on the search path, so that no object of the user's can stand in for a
// built-in one. After an error, the end of the transaction or subtransaction restores the path.
void with_catalog_search_path(FunctionRef<void()> work);

// Parses and analyses one statement under that search path.
Query *analyse_as_user(const char *sql);

} // namespace feature_ext
