// The `search` of freeform_table, such as BEGINS-WITH 'shoe' AND NOT ('red' OR 'blue').
#pragma once

#include "journeys/json.h"

namespace feature_ext::journeys {

// A filter whose rules name no subject, or null for a blank search.
Json parse_search(const char *search);

} // namespace feature_ext::journeys
