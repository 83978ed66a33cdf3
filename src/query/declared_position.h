// Passes a position from the analysed query to the planner. It is declared as junk columns and an extra
// window clause that no call uses. If the query has other windows, they break their ties by it. Otherwise it
// is the position of the query's output rows.
#pragma once

#include "query/position.h"

#include <optional>

extern "C" {
#include <nodes/pathnodes.h>
}

namespace feature_ext {

void declare_position(Query *query, const RowPosition &position);
bool declares_position(const Query *query);
// The query must declare one. `columns` is its target list, before or after preprocessing.
RowPosition declared_position(const Query *query, List *columns);

// Call this when planning the query's windows. It removes the declaration, and its junk columns from the
// output.
std::optional<RowPosition> take_declared_position(PlannerInfo *root);

// Removes those junk columns from a planned subquery's range table entry too, so that it matches the plan.
void forget_taken_columns(RangeTblEntry *subquery, const PlannerInfo *planned);

// Whether a window at or above this level of a query has ties that only the order of its input breaks.
bool needs_input_order(const PlannerInfo *root);

} // namespace feature_ext
