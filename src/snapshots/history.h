// A tracked table's history: a table of the rows that were replaced or deleted. Its columns match the tracked
// table's by name. It belongs to the extension's owner, so it has base types in place of domains, whose
// checks are users' code.
#pragma once

#include "pg/tables.h"
#include "snapshots/catalog.h"

namespace feature_ext::snapshots {

// Holds the stamp of the transaction that removed the row.
inline constexpr const char *removed_column = "_snapshot_removed";

// These hold the position that the row had in the table (query/position.h): its ctid, and the partition_id()
// of the table or partition that held it. Version 0.1.0 recorded neither, so its rows have NULL, and its
// history tables lack the columns until an update or a restore has added them.
inline constexpr const char *ctid_column = "_snapshot_ctid";
inline constexpr const char *partition_column = "_snapshot_partition";

// A hash of the partition's name. An OID would change in a restore, and a regclass would fail a restore that
// leaves the partition out.
Oid partition_id(Oid partition);

// The range size of the BRIN indexes on stamps. A read scans whole ranges, so PostgreSQL's 128 pages would
// dwarf a small read. Updates and short rows also fill gaps in old pages, and each such page costs a range.
inline constexpr int pages_per_range = 4;

// Creates the history of a table, which must have its stamp column, and returns its OID.
Oid create_history(Oid table);

// Whether the relation is a history. This goes by its columns, since a restore may not have listed it in the
// catalog yet.
bool is_history(Oid relation);
void add_position_columns(Oid history);

// Makes the history match its table after ALTER TABLE, which may have added or widened columns, or turned row
// security on or off.
void align_history(const Tracked &tracked);
void rename_history_column(const Tracked &tracked, const char *from, const char *to);

// Whether a column has values of its own, and so a counterpart in the history.
inline bool is_stored(const FormData_pg_attribute &column) {
    return !column.attisdropped &&
           (column.attgenerated == '\0' || column.attgenerated == ATTRIBUTE_GENERATED_STORED);
}

// The history's column for a stored column of the table or of a partition.
AttrNumber history_column(Oid history, const FormData_pg_attribute &column);

// Copies rows of one layout into the history, as removed by this transaction.
class HistoryMap {
public:
    HistoryMap(Oid history, TupleDesc layout);

    // Returns a copy in the current memory context.
    HistoryMap clone() const { return {targets_, own_}; }

    void copy(TupleTableSlot *row, RowWriter &writer) const;

private:
    // The columns that the tracked table does not have.
    struct OwnColumns {
        AttrNumber removed;
        AttrNumber ctid;
        AttrNumber partition;
        Oid partition_id;
    };

    HistoryMap(const Vector<AttrNumber> &targets, const OwnColumns &own)
        : targets_(targets.begin(), targets.end()), own_(own) {}

    Vector<AttrNumber> targets_;
    OwnColumns own_;
};

} // namespace feature_ext::snapshots
