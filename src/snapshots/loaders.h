// Keeps statements that know nothing of the stamp column working on a tracked table.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <nodes/parsenodes.h>
#include <tcop/cmdtag.h>
}

namespace feature_ext::snapshots {

// The columns that COPY without a column list should use: all but the stamp, or NIL if the table has no
// stamp. A staging table that was made LIKE a tracked one has a stamp too.
List *columns_to_copy(const CopyStmt *copy);

// Runs a COPY into a tracked table that lists the stamp, as pg_dump's does, and stamps the rows anew. Gives
// false, and does nothing, for any other.
bool copy_and_restamp(const CopyStmt *copy, const char *text, QueryCompletion *completion);

// In one level of a rewritten query, replaces stamps that INSERT or MERGE would copy from other rows with the
// default.
void restamp_inserts(Query *query);

void refuse_natural_join_on_stamps(Node *from);

} // namespace feature_ext::snapshots
