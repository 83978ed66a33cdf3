// Tracked tables on a publisher. A publication must leave the stamp out, since a subscriber stops at a column
// that it does not have. Only a column list can do that, and REPLICA IDENTITY FULL rules one out.
#pragma once

#include "pg/postgres.h"

namespace feature_ext::snapshots {

// Each raises an error if a publication would send the stamp of a tracked table, or cannot leave it out. The
// table, or partition, must have its stamp column.
void check_publications_of(Oid table);
void check_tables_of_publication(const char *publication);

} // namespace feature_ext::snapshots
