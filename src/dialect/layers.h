// Splits an analysed SELECT in two: an inner query that computes the windows, and an outer one that filters
// its rows before WITH, DISTINCT, ORDER BY and LIMIT apply.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext::dialect {

// Returns the inner query, which has the whole select list. `outer` is left with no columns and no FROM.
Query *split_off_inner(Query *outer);

// Whether a column of the original select list is output, or is a key of DISTINCT or ORDER BY.
bool is_needed_by(const Query *outer, const TargetEntry *column);

// Makes the inner query the outer's only table, with all its columns visible. It also moves the inner query's
// outer references one level further out, so the caller must not.
void read_from_inner(Query *outer, Query *inner, const char *alias, Node *condition);

} // namespace feature_ext::dialect
