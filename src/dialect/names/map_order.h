// A value read from a stored map is text, and as text 9 comes after 10.
#pragma once

#include "dialect/statement.h"

namespace feature_ext::dialect {

// Makes each such value that an analysed query sorts, or compares by order, fail if it is a number.
void guard_ordered_map_values(Query *query);

} // namespace feature_ext::dialect
