// Keeps Citus from evaluating the markers of frames and of EMIT anywhere but in FeatureWindow.
#pragma once

#include "citus/placement.h"

namespace feature_ext::citus {

// The level has windows. This may also change, or refuse, the statement that holds it.
void adapt_markers(const QueryLevel &level);

} // namespace feature_ext::citus
