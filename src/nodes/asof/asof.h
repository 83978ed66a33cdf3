// An ASOF JOIN is a LAST JOIN whose order follows from the one inequality in its condition.
#pragma once

#include "pg/parser.h"

namespace feature_ext::join {

// The order to give to keep_last_match(), in which the nearest row wins. The condition is analysed, and
// `right` is the range table index of the right side.
List *asof_order(ParseState *state, Node *condition, int right);

} // namespace feature_ext::join
