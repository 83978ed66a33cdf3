// Makes a query read its tables as they were earlier. The views on the way to those tables are expanded, so
// the user needs the right to read the tables themselves.
#pragma once

#include "serving/analysis/expressions.h"

extern "C" {
#include <datatype/timestamp.h>
}

namespace feature_ext::serving {

// Whether the query reads the relation, directly or through views.
bool reads_relation(const Query *query, Oid relation);

enum class Untracked { refused, kept };

// Makes the query read each tracked table at its snapshot of that time. There, ctid is the one that the row
// had then, tableoid is the ordinal number of its partition, and COALESCE(ctid) stands for the row's ctid in
// the history.
void read_as_of(Query *query, TimestampTz time, Untracked untracked);

// The expressions that identify and order the rows of varno 1: tableoid, ctid and COALESCE(ctid). A snapshot
// needs the third, because a rewrite of the table gives the ctid of an old row to another.
using RowIdentity = std::array<Node *, 3>;
RowIdentity row_identity();

// A stored event, whose column n is parameter `offset` + n. Its identity follows the last column.
struct StoredEvent {
    Oid table;
    int offset;
    int width;
    bool is_from_snapshot;
    // The event's times and tie breaker, as expressions of varno 1. Without a tie breaker, the position
    // orders rows of one time.
    const List *times;
    const Var *tie_breaker;
};

// Hides the event, and the rows that follow it both in time and in their order of arrival.
void read_before(Query *query, const StoredEvent &event);

} // namespace feature_ext::serving
