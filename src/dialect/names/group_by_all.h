// GROUP BY ALL groups by each target that has no aggregate or window function.
#pragma once

#include "dialect/statement.h"

namespace feature_ext::dialect {

// Replaces the marker with the keys. It copies the targets, so the other rules must be done with them.
void expand_group_by_all(Statement &statement, SelectStmt *select);

} // namespace feature_ext::dialect
