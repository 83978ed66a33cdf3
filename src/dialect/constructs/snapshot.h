// For rules that need to know what a FROM item with SNAPSHOT reads.
#pragma once

#include "dialect/raw_tree.h"

namespace feature_ext::dialect {

// For an item that the TreeRules have passed. nullptr if it is anything else.
RangeVar *table_under_snapshot(const Node *item);

} // namespace feature_ext::dialect
