// Finds the btree indexes that a service's requests need and its tables lack.
#pragma once

#include "serving/analysis/expressions.h"

namespace feature_ext::serving {

// A search for the rows with given values of `keys` and, unless it is null, a range of `time`.
struct IndexLookup {
    const Query *query; // to which `keys` and `time` belong
    List *keys;
    Node *time;
};

// Whether an index of the table serves such a lookup. The expressions read the table as varno 1.
bool has_lookup_index(Oid table, const List *keys, Node *time);

// Sends a notice for each table that a lookup would have to scan.
void report_missing_indexes(std::span<const IndexLookup> lookups);
// The statements that those notices name, as Strings.
List *missing_index_commands(std::span<const IndexLookup> lookups);

} // namespace feature_ext::serving
