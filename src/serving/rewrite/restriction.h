// Reads only the rows of a feed that a request needs, by conditions that an index can serve.
#pragma once

#include "serving/rewrite/history.h"

namespace feature_ext::serving {

// Rewrites an expression of the first table for the request's row, so that column n becomes parameter n.
Node *for_request(const Node *expression);

// Wraps `rows` in a query that keeps those that pass any of the filters. `null_keys` are the request's values
// that are NULL.
Query *restricted(Query *rows, std::span<const RowFilter> filters, const List *null_keys);

} // namespace feature_ext::serving
