// Leaves out what no chosen feature needs, so that it costs a request neither fields nor rows.
#pragma once

#include "serving/analysis/expressions.h"

namespace feature_ext::serving {

// Makes NULL each column of a subquery that nothing reads, at any depth.
void prune(Query *query);

// Replaces references to whole rows of the query's first subqueries with rows of their columns, so that those
// subqueries can be given further columns.
void spell_out_whole_rows(Query *query);

} // namespace feature_ext::serving
