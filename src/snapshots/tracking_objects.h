// The stamp column and its index, and the tables that can have them. The commands run as the current user,
// who must own the table and its partitions. Each function takes a table with its partitions.
#pragma once

#include "snapshots/catalog.h"

extern "C" {
#include <catalog/pg_class.h>
#include <executor/tuptable.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::snapshots {

// Locks the table and all its partitions exclusively, and returns their OIDs.
List *lock_tree(Oid table);

// These two lock the tree, and visit parents before their partitions.
template <typename Visit>
void each_in_tree(Oid table, const Visit &visit) {
    const List *tree = lock_tree(table);
    for (int index = 0; index < list_length(tree); index++)
        visit(list_nth_oid(tree, index));
}

template <typename Visit>
void each_leaf(Oid table, const Visit &visit) {
    each_in_tree(table, [&](Oid member) {
        if (get_rel_relkind(member) == RELKIND_RELATION)
            visit(member);
    });
}

// Raises an error for a table that cannot keep a history, such as an unlogged one.
void check_trackable(Oid table);

struct TableSummary {
    int64 rows = 0;
    int64 bytes = 0;
    uint64 checksum = 0; // of the rows' addresses

    bool operator==(const TableSummary &) const = default;
};

TableSummary measure(Oid table, Snapshot snapshot);

// The size of a row in bytes, with its toasted values as they are stored.
int64 row_size(TupleTableSlot *row);

// Whether a single table or partition has rows, counting all that has committed.
bool has_rows(Oid leaf);

// Gives all present rows the stamp, without rewriting them.
void add_stamp_column(Oid table, Stamp stamp);
void remove_stamp_column(Oid table);

void add_stamp_index(Oid table);
void analyze_stamps(Oid table);

// As stamp_column_of, but only for a tracked table or one of its partitions, which must be locked. Reads no
// catalog for a table that has no triggers.
AttrNumber find_stamp(Oid table);

[[noreturn]] void refuse_given_stamp(Oid table);

} // namespace feature_ext::snapshots
