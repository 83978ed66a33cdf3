// Puts requests among the rows of a table.
#pragma once

#include "serving/analysis/expressions.h"

namespace feature_ext::serving {

// Two queries with the same columns, to take the table's place.
struct TableParts {
    Query *stored;
    Query *requests;
};

// A query with no columns yet, for one request whose column n is parameter n.
Query *one_request();
// The name of the tuplestore that holds a batch of requests. It has the first table's columns, and one that
// numbers the requests from 1.
inline constexpr const char *batch_name = "requests";
// A query with no columns yet, over that tuplestore.
Query *batch_of_requests(QueryEnvironment *environment);

// Moves a table out of a query into a subquery, and gives `requests` the same columns. The caller must then
// refill the range table entry with hold_subquery.
TableParts take_table(Query *query, int rt_index, Query *requests);

// The value of a system column for a request. Its tableoid and ctid sort after those of any stored row.
Node *system_column_of_request(AttrNumber number);

} // namespace feature_ext::serving
