// Window calls that look back only as far as the latest rows that meet a condition.
#pragma once

#include "serving/analysis/reach.h"

namespace feature_ext::serving {

// Says that a window call, such as lag IGNORE NULLS, looks back only as far as the `count` latest earlier
// rows that meet `condition`.
struct LastMatch {
    Node *condition; // an expression of the call's query
    int64 count;
};

std::optional<LastMatch> last_match_of(const WindowExtent &extent, const WindowFunc *call);

} // namespace feature_ext::serving
