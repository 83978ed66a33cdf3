// For constructs that need a layer of query above the windows.
#pragma once

#include "dialect/raw_tree.h"

namespace feature_ext::dialect {

// Adds a raw boolean expression to the SELECT's QUALIFY, which it need not have yet.
void add_qualify_condition(SelectStmt *select, Node *condition);

} // namespace feature_ext::dialect
