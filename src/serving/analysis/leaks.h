// Finds the columns of a query that can know the future.
#pragma once

#include "serving/analysis/expansion.h"

namespace feature_ext::serving {

// The ways in which one column may know the future. Each text completes a sentence about the column, as in
// "reads the clock".
struct Leak {
    void add(const Leak &other);

    const char *looks_ahead = nullptr; // why it can read rows later than its own
    List *cautions = NIL;              // of String
    List *untimed_reads = NIL;         // those cautions that are about reading a table as it is today
    bool is_rounded_time = false;      // rows of different times may have one value
    bool reads_time_zone = false;      // it depends on the session's time zone
};

// The text of the caution for a join with the table that has no time condition.
const char *untimed_join_of(Oid table);
// A leak with one caution, about reading a table as it is today.
Leak untimed_read(const char *text);

// Whether the node is now() or the like.
bool reads_clock(const Node *node);

// The function that the node calls, if that may read a table. Otherwise InvalidOid.
Oid table_reading_function(Node *node);

// Finds the leaks of each output column. The query is modified, and cannot be run afterwards. `backdating` is
// how much earlier than a request for the same moment the first table's rows may be dated.
Vector<Leak> find_leaks(Query *query, Datasets datasets, double backdating = 0);

} // namespace feature_ext::serving
