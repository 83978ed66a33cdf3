// Working on tables below the level of SQL, and where that differs between versions.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <access/tableam.h>
#include <executor/executor.h>
#include <parser/parse_node.h>
}

namespace feature_ext {

// The name of a relation. It raises an error if there is none, since the OID may be a user's argument.
const char *existing_table_name(Oid table);
// The same with its schema, and quoted for SQL.
const char *qualified_table_name(Oid table);

// Raises an error unless the current user owns the table.
void check_table_owner(Oid table);
// Locks a table that the current user owns. Ownership is checked before the wait too, so that other users
// cannot queue for the lock.
void lock_table_as_its_owner(Oid table, LOCKMODE lock);

// Whether this is ALTER COLUMN ... SET EXPRESSION.
bool replaces_generation_expression(const AlterTableCmd *command);

// Gives a query the entries that were added to the parse state.
void take_range_table(Query *query, const ParseState *state);

// Makes the executor check that a role, or the current user for InvalidOid, may read columns of a query's
// table. They are numbered as in selectedCols.
void require_select(Query *query, RangeTblEntry *table, Oid role, Bitmapset *columns);

// Whether INSERT or MERGE gives the column of its target a value, even if that is DEFAULT.
bool inserts_column(const Query *query, RangeTblEntry *table, AttrNumber column);

// Visits a slot for each row, for as long as the visitor returns true.
template <typename Visit>
void scan_table(Relation table, Snapshot snapshot, const Visit &visit) {
    TupleTableSlot *row = table_slot_create(table, nullptr);
    TableScanDesc scan = table_beginscan(table, snapshot, 0, nullptr);
    while (table_scan_getnextslot(scan, ForwardScanDirection, row) && visit(row))
        CHECK_FOR_INTERRUPTS();
    table_endscan(scan);
    ExecDropSingleTupleTableSlot(row);
}

// Inserts rows and their index entries, with no check of privileges and no statement triggers.
class RowWriter {
public:
    explicit RowWriter(Oid table);

    TupleDesc columns() const { return row_->tts_tupleDescriptor; }
    void set(int column, NullableDatum value) {
        row_->tts_values[column] = value.value;
        row_->tts_isnull[column] = value.isnull;
    }
    // Columns that were not set are NULL.
    void insert();
    void close();

private:
    void clear();

    EState *state_;
    ResultRelInfo *target_;
    TupleTableSlot *row_;
};

} // namespace feature_ext
