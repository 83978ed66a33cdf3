// The indexes that lookups need.
#pragma once

#include "serving/analysis/expressions.h"

namespace feature_ext::serving {

// A search for the rows with given values of `keys` and, unless it is null, a range of `time`.
struct Lookup {
    const Query *query; // of which they are expressions
    List *keys;
    Node *time;
};

// Sends a notice for each table that a lookup would have to scan.
void report_missing_indexes(std::span<const Lookup> lookups);

} // namespace feature_ext::serving
