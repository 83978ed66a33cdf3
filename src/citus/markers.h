// Keeps Citus from evaluating the markers of frames and of EMIT anywhere but in FeatureWindow.
#pragma once

#include "citus/placement.h"

namespace feature_ext::citus {

// Call this for each query level that has windows. It may also change, or refuse, the enclosing statement.
void adapt_markers(const QueryLevel &level);

} // namespace feature_ext::citus
