// The `search` of freeform_table, such as BEGINS-WITH 'shoe' AND NOT ('red' OR 'blue').
#pragma once

#include "journeys/json.h"

namespace feature_ext::journeys {

// Parses a search into a filter whose rules name no subject. A blank search gives null.
Json parse_search(const char *search);

} // namespace feature_ext::journeys
