// The window function feature_ext.journey.
#pragma once

#include "pg/nodes.h"

namespace feature_ext::journeys {

// Whether the node is a call of feature_ext.journey.
bool is_journey(const Node *node);

} // namespace feature_ext::journeys
