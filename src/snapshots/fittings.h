// What a tracked table is fitted with: the stamp column, its index, and the triggers. The commands run as the
// current user, who must own the table and its partitions. Each function takes a table with its partitions.
#pragma once

#include "snapshots/catalog.h"

extern "C" {
#include <executor/tuptable.h>
}

namespace feature_ext::snapshots {

// The table and all below it, locked against everybody.
List *lock_tree(Oid table);

// Raises an error for a table that cannot keep a history, such as an unlogged one.
void check_trackable(Oid table);

struct Contents {
    int64 rows = 0;
    int64 bytes = 0;
    uint64 checksum = 0; // of the rows' addresses

    bool operator==(const Contents &) const = default;
};

Contents measure(Oid table, Snapshot snapshot);
int64 row_size(TupleTableSlot *row);

// For a single table or partition. Sees all that has committed.
bool has_rows(Oid leaf);

// Gives all present rows the stamp, without rewriting them.
void add_stamp_column(Oid table, Stamp stamp);
void remove_stamp_column(Oid table);

// PostgreSQL gives these to each new partition itself,
void add_index_and_row_triggers(Oid table);
// but not this one.
void add_truncate_triggers(Oid table);
void remove_triggers(Oid table);

void analyze_stamps(Oid table);

// As stamp_column_of, but only for a tracked table or one of its partitions, which must be locked. Reads no
// catalog for a table that has no triggers.
AttrNumber find_stamp(Oid table);

bool is_tracking_trigger(const char *name);

[[noreturn]] void refuse_given_stamp(Oid table);

} // namespace feature_ext::snapshots
