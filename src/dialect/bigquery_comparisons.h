// To BigQuery NaN is the least number and equals nothing, and a NULL field equals no other. The operators
// that a user writes are rows of calls/bigquery.cpp. These are the comparisons that PostgreSQL
// adds.
#pragma once

#include "dialect/statement.h"

namespace feature_ext::dialect {

// Adapts an analysed query's sorts, MIN, LEAST, IN and USING. Where no plain SQL has BigQuery's meaning, the
// query fails when it meets a NaN.
void compare_as_bigquery(Statement &statement, Query *query);

// For a query that will be turned back into text. That text would say USING, and so lose the condition that
// compare_as_bigquery gave such a join. `subject` begins the error message.
void refuse_adapted_using(Query *query, const char *subject);

} // namespace feature_ext::dialect
