// SQL that tools generate keeps PostgreSQL's meaning whatever the setting. Otherwise a backup could be
// corrupted silently.
#pragma once

#include "pg/nodes.h"

namespace feature_ext::dialect {

// Whether the session is set up as those of pg_dump, pg_restore, postgres_fdw and Citus are.
bool session_belongs_to_tool();

// Whether a raw statement reads system catalogs and no other table, as psql's \d and drivers' metadata calls
// do.
bool reads_only_catalogs(Node *statement);

} // namespace feature_ext::dialect
