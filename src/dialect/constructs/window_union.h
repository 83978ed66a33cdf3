// What other constructs need to know of WINDOW ... UNION.
#pragma once

#include "dialect/raw_tree.h"

namespace feature_ext::dialect {

// Whether the rows of the analysed SELECT include those of a window's sources.
bool has_window_union(const Query *query);

// Whether a window's key only tells the sources apart, or is a constant.
bool is_source_key(const Query *query, const Node *key);

} // namespace feature_ext::dialect
