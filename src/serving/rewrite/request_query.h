// Turns a feature query into one that answers requests. A request stands in for a row that has just been
// added to the first table, so its answer is what the feature query itself would then give for that row.
#pragma once

#include "serving/rewrite/stored_row.h"

namespace feature_ext::serving {

// Rewrites the query in place to answer one request. It must have been pruned, be servable, and have no
// window in its outermost level.
//
// With `is_instant`, the request is no event. `null_keys` are those of RequestHistory's keys and times that
// are NULL.
void rewrite_for_request(Query *query, bool is_instant, const List *null_keys);

// Rewrites the query to answer a batch of requests, in their order, in one pass over the stored rows. Returns
// false, and leaves the query unusable, if its windows cannot keep the requests apart.
bool rewrite_for_batch(Query *query, bool is_instant, QueryEnvironment *environment);

// As rewrite_for_batch, for requests that name stored rows. `time` is set to the request's time, as an
// expression of the outermost query.
bool rewrite_for_lookups(Query *query, const RowLookup &lookup, QueryEnvironment *environment, Node **time);

// Returns a query that answers a batch of stored events, in their order, with their own rows of `query`. The
// batch's last columns are the event's RowIdentity and the request's number. Returns null, and leaves `query`
// unusable, if an event's row might see later ones.
Query *rewrite_for_stored(Query *query, QueryEnvironment *environment);

} // namespace feature_ext::serving
