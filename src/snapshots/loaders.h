// Keeps statements that know nothing of the stamp column working on a tracked table.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext::snapshots {

// For COPY without a column list: the columns other than the stamp, or NIL if there is none. A staging table
// that was made LIKE a tracked one has a stamp too.
List *columns_to_copy(const CopyStmt *copy);

// In one level of a rewritten query, replaces stamps that INSERT or MERGE would copy from other rows with the
// default.
void restamp_inserts(Query *query);

void refuse_natural_join_on_stamps(Node *from);

} // namespace feature_ext::snapshots
