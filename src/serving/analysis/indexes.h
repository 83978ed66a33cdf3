// The indexes that tables have, and those that lookups need.
#pragma once

#include "serving/analysis/expressions.h"

namespace feature_ext::serving {

// Its expressions read the table as item 1.
struct TableIndex {
    List *keys;
    bool is_unique;
};

// Those that are valid and cover all rows.
Vector<TableIndex> indexes_of(Oid table);

// A search for the rows with given values of `keys` and, unless it is null, a range of `time`.
struct Lookup {
    const Query *query; // of which they are expressions
    List *keys;
    Node *time;
};

// Sends a notice for each table that a lookup would have to scan.
void report_missing_indexes(std::span<const Lookup> lookups);

} // namespace feature_ext::serving
