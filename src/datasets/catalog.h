// The list of derived datasets. A dataset belongs to the owner of its table, and its key is the table's.
#pragma once

#include "dialect/dialects.h"
#include "pg/nodes.h"
#include "pg/sql_values.h"

extern "C" {
#include <storage/lockdefs.h>
#include <utils/array.h>
}

namespace feature_ext::datasets {

// A query as it was written, with all that decides how it is read.
struct SavedQuery {
    const char *query;
    dialect::Dialect dialect;
    ArrayType *settings; // as in pg_proc.proconfig
};

struct Dataset {
    Oid table;
    int64 id;
    SavedQuery definition;
    List *lookup_fields; // of char *

    const char *name() const;
    Oid owner() const;
};

struct DatasetSchedule {
    pg_uuid_t id;
    const char *timetable;
    const char *time_zone;
    List *upstream; // the tables of the datasets that the query reads
};

// Nothing if the table is no dataset. It sees all that has committed, whatever the active snapshot is.
std::optional<Dataset> find_dataset(Oid table);
Oid table_of_dataset(int64 id);

// These lock the table, and raise an error unless the name is a dataset's.
Dataset open_dataset(const char *name);
Dataset open_own_dataset(const char *name, LOCKMODE lock = AccessShareLock);

// Takes the lock that imports and changes of the dataset hold until they commit, and returns the dataset as
// it is then, or nothing if it was dropped. Readers and vacuum go on. Raises an error unless the current user
// owns the table.
std::optional<Dataset> lock_dataset(Oid table);

Dataset insert_dataset(Oid table, const SavedQuery &definition, const List *lookup_fields);
void set_definition(const Dataset &dataset, const SavedQuery &definition);
void set_lookup_fields(const Dataset &dataset, const List *lookup_fields);

DatasetSchedule schedule_of(Oid table);

// Notes which of these relations are datasets. Raises an error if one of those reads this one in turn.
void set_upstream(const Dataset &dataset, const List *relations, bool is_new);

} // namespace feature_ext::datasets
