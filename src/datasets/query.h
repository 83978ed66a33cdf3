// Reading and running the query of a derived dataset.
#pragma once

#include "datasets/catalog.h"
#include "pg/function_ref.h"
#include "query/markers.h"

extern "C" {
#include <nodes/parsenodes.h>
#include <tcop/dest.h>
}

namespace feature_ext::datasets {

// Pairs a query's text with the session's dialect and settings.
SavedQuery saved_query_of(const char *query);

// Does the work as the dataset's owner, with its saved settings. Nothing that the owner's code does can reach
// the caller's session. An error leaves it to the end of the (sub)transaction to restore both.
void as_owner(const Dataset &dataset, FunctionRef<void()> work);
// Likewise, for a dataset that does not exist yet.
void as_owner(Oid owner, const SavedQuery &definition, const char *time_zone, FunctionRef<void()> work);

// The present values of the settings that can change a result.
const char *settings_in_force();

// Takes text whose tags are expanded, and locks what it reads. Raises an error unless it is one SELECT whose
// columns a dataset can have. Views and row security policies are filled in.
Query *prepare_query(const char *text, dialect::Dialect dialect);

// Runs a prepared query with the active snapshot, and read-only. The planner scribbles on the tree.
void run_query(Query *query, const char *text, DestReceiver *destination);

// The target entries of a query that are not junk.
List *outputs_of(const Query *query);

} // namespace feature_ext::datasets
