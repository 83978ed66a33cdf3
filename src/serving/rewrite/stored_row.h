// Serves a view with no windows from a stored row of its first table, as for precomputed features.
#pragma once

#include "serving/analysis/expressions.h"

extern "C" {
#include <utils/queryenvironment.h>
#include <utils/timestamp.h>
}

namespace feature_ext::serving {

// How a request finds its stored row. The columns are Vars of the first table as varno 1.
struct RowLookup {
    List *keys = NIL;
    Var *time = nullptr; // if there is one, the latest row at or before the request's time is taken
    const Interval *max_age = nullptr;
};

// Replaces the first table by the one row that the request names. If none is stored, the row has the
// request's keys and is otherwise NULL.
void rewrite_for_lookup(Query *query, const RowLookup &lookup);

// Returns a query that joins each request of a batch to its stored row. It gives the table's columns, then
// the request's time if there is one, and its number. Null if `query` reads a system column or the whole row.
Query *join_stored_rows(Query *query, const RowLookup &lookup, QueryEnvironment *environment);

} // namespace feature_ext::serving
