// Decides which windows break their ties by the rows' position (query/position.h), whatever the plan.
//
// Those are the windows of a statement that uses the extension: its window functions and frames, a feature
// view, a snapshot, LAST JOIN or ASOF JOIN. Any other statement is left alone, because a position rules out
// index-only scans and WindowAgg.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext::window {

// Among the planner's cursor options, this asks for positions in all windows of any statement.
inline constexpr int cursor_orders_ties = 1 << 30;

// Adds positions to a statement that is about to be planned. `is_asked` means that cursor_orders_ties is set,
// and `is_enabled` that FeatureWindow is enabled. If neither holds, only the windows that require that node
// get positions.
void order_ties(Query *statement, bool is_asked, bool is_enabled);

// Whether the call's results may depend on the order of the rows that tie in its window.
bool depends_on_ties(const WindowFunc *call, const WindowClause *window);

} // namespace feature_ext::window
