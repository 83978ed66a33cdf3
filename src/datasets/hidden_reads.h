// The tables that a query reads without naming them, in the bodies of functions. PostgreSQL does not record
// those, so they are found by watching the query run.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <executor/execdesc.h>
#include <nodes/parsenodes.h>
#include <tcop/dest.h>
}

namespace feature_ext::datasets {

// Does what run_query() does, and returns the OIDs of those tables. What a parallel worker reads cannot be
// watched, so a query that calls a user's function runs without workers.
List *run_and_find_hidden_reads(Query *query, const char *text, DestReceiver *destination);

// For the ExecutorStart hook. It notes the tables of each query that starts while the function above runs.
void note_hidden_reads(const QueryDesc *query);

} // namespace feature_ext::datasets
