// The query that a snapshot read stands for:
//
//     SELECT columns
//     FROM (SELECT columns, stamp, 0 AS removed FROM the_table
//           UNION ALL
//           SELECT columns, stamp, removed FROM its_history WHERE the_table's policies) AS versions
//     WHERE in_slice((SELECT snapshot_slice(...)), stamp, removed, share)
//
// Both branches also give the position that the row had in the table, and the query declares that.
//
// The first branch makes the executor check the user's privileges on the table. The history is read as its
// owner. For a user who may not read it, the second branch is empty, so that none of their conditions sees
// an old row. The query then fails at its start if the slice has one.
#pragma once

#include "snapshots/slice.h"

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext::snapshots {

struct SnapshotRead {
    Tracked tracked;
    SliceRows rows;
    // The bounds: expressions of type text, whose variables are those of the query that holds the read.
    Expr *after;
    Expr *last;
    double share;
    // The attribute numbers of the columns that are needed, where 0 is the whole row. The other columns come
    // out as NULL.
    const Bitmapset *columns;
};

// Builds the query of a read for the current user. It needs no more rewriting, and has a column for each of
// the table's, dropped or not.
Query *make_read_query(const SnapshotRead &read);

// Builds a query that returns a row if the read wants any row of the history, and checks no privilege. It is
// to stand `depth` levels below the query that has the bounds.
Query *make_old_row_search(const SnapshotRead &read, int depth);

Expr *constant_bound(const char *text);

} // namespace feature_ext::snapshots
