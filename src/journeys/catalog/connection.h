// A connection: event tables that form one stream, and the tables that look their values up.
//
// Its view rests on a row of subqueries, EXISTS (SELECT columns FROM table) for each table. The definition
// has the names that those columns go by, in the same order.
#pragma once

#include "journeys/catalog/stored_view.h"

extern "C" {
#include <storage/lockdefs.h>
}

namespace feature_ext::journeys {

// Splits the name of a connection or data view at its first dot, as find_view does.
const RangeVar *split_name(const char *name);
// These call their namesakes in definitions/kept.h for a connection or a data view. refuse_if_kept does
// nothing if a relation has the name.
bool forget_kept(const char *kind, const char *name);
void refuse_if_kept(const char *kind, const char *name);

// A table or view of a connection, and the columns that it provides as fields.
struct SourceTable {
    struct Column {
        const char *name; // the field's name, which stays if the column is renamed
        AttrNumber number;
    };

    const Column *column_named(const char *field) const;
    // `alias.column`, with the column's current name, quoted for SQL.
    const char *column_sql(const char *alias, AttrNumber number) const;
    // The column's type, or the base type of a domain.
    Oid type_of(AttrNumber number) const;

    Oid relation;
    const char *name;
    Vector<Column> columns = {};
};

struct EventDataset : SourceTable {
    // A column, or a value within one.
    struct Key {
        bool is_whole(AttrNumber number) const { return column == number && members.empty(); }

        AttrNumber column = 0;
        Vector<const char *> members = {};
    };

    Key person = {};
    Key time = {};
    std::optional<Key> device = {}; // in one of the columns
    const char *time_unit = nullptr;
    const char *tiebreak = nullptr; // one of the columns
};

struct LookupDataset : SourceTable {
    // The condition that each query of the table must have, to check that its key is unique. See
    // lookup_key.h.
    const char *uniqueness_sql(const char *alias) const;

    const char *key = nullptr; // one of the columns
    const char *matching_key = nullptr;
};

struct Connection {
    static constexpr const char *kind = "connection";

    static Connection find(const char *name, Access access);
    // The tables must be locked if their names are to go into a query.
    static Connection from(const StoredView &stored, LOCKMODE table_lock = AccessShareLock);

    // Each of these two takes the arguments of the SQL function of its name.
    void add_event_dataset(Oid relation, const Json &arguments);
    void add_lookup_dataset(Oid relation, const Json &arguments);
    bool has_dataset(Oid relation) const;
    void remove_dataset(Oid relation);
    // Adds the columns that the tables have gained since they were added.
    void refresh();

    // The condition that holds the definition in the connection's view.
    const char *definition_sql() const;

    Oid view = InvalidOid;
    Vector<EventDataset> datasets = {};
    Vector<LookupDataset> lookups = {};
};

} // namespace feature_ext::journeys
