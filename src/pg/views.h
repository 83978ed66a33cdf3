// Reading the definitions of views, and the columns that a range table only computes.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <catalog/pg_class.h>
#include <nodes/parsenodes.h>
}

namespace feature_ext {

// Whether an entry is a table or view in FROM. Before version 16 a stored query also has two entries for the
// view itself, which this leaves out.
inline bool is_read_relation(const RangeTblEntry *entry) {
    return entry->rtekind == RTE_RELATION && entry->inFromCl;
}

bool is_read_view(const RangeTblEntry *entry);

// A copy of the view's query, for reading only. It locks the view alone.
Query *stored_view_query(Oid view);

// A copy of the view's query. It locks all that it reads, and needs the rights of the user who runs it, even
// if the view lends its owner's. No right to the view itself is checked.
Query *view_query(Oid view);

// What the columns of a join stand for, or from version 18 those of GROUP BY. NIL for other entries.
List *column_aliases(const RangeTblEntry *entry);

} // namespace feature_ext
