// The indexes that a table has.
#pragma once

#include "pg/memory.h"

extern "C" {
#include <utils/relcache.h>
}

namespace feature_ext {

// An index's keys and then its included columns, as expressions over range table entry 1.
List *index_columns(Relation index, TupleDesc table);

// An index whose keys are expressions over range table entry 1.
struct TableIndex {
    List *keys;
    bool is_unique;
};

// The table's indexes that are valid, cover all rows and can look rows up.
Vector<TableIndex> indexes_of(Oid table);

// The column numbers of the table's primary key, or NIL if it has none.
List *primary_key_of(Oid table);

// Whether an index keeps any two rows from agreeing in the columns of these numbers, at every moment.
bool has_unique_index(Oid table, const List *columns, bool with_children = true);

} // namespace feature_ext
