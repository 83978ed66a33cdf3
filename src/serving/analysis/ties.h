// Rows that tie in a window keep the order in which they reach it.
#pragma once

#include "serving/analysis/reach.h"

namespace feature_ext::serving {

// Whether the call depends on that order, and a subquery has arranged the rows by other keys. It then differs
// from plan to plan, and so between a request and the whole table.
bool has_shuffled_ties(const Query *query, const Reach &reach);

} // namespace feature_ext::serving
