// The table of a derived dataset. Rows are deleted and inserted, never truncated or swapped, so that readers
// neither wait nor see a mixture.
#pragma once

#include "datasets/catalog.h"

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext::datasets {

class Entities;

inline constexpr const char *guard_trigger = "feature_ext_guard";

// Resolves a user's list of column names, in any case, against the query's output. `argument` names the list
// in errors.
List *columns_named(const Query *query, const List *names, const char *argument);

// Creates the empty table and its guard trigger, as the current user.
Oid create_table(RangeVar *name, const Query *query, const List *key);
void drop_table(Oid table);

// Raises an error unless the query gives the table's columns.
void check_columns_match(Oid table, const Query *query);

// Casts those outputs whose values the table's columns can hold, though their types differ.
Query *cast_to_columns(Oid table, Query *query);

// The names of the key's columns, in its order.
List *key_of(Oid table);

// Why the table might not hold what its last import left, or null.
const char *why_rows_may_differ(Oid table);

struct TableSize {
    int64 rows = 0;
    int64 bytes = 0; // before compression, and without indexes
};

struct FillResult {
    TableSize size;     // what the table holds afterwards
    List *hidden_reads; // see hidden_reads.h
};

// These run a prepared query with the active snapshot.
FillResult replace_all_rows(Oid table, Query *query, const char *text);
// The query must give the rows that have one of the entities in its column of this number.
FillResult replace_entities(Oid table, Query *query, const char *text, int column, const Entities &entities,
                            TableSize before);

} // namespace feature_ext::datasets
