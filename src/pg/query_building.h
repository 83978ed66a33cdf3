// Putting analysed queries together.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <nodes/makefuncs.h>
}

namespace feature_ext {

Node *coerced(Node *value, Oid type);
Node *bigint_constant(int64 value);

// Turns a range table entry into a subquery's entry. It keeps its name.
void hold_subquery(RangeTblEntry *entry, Query *subquery);

// SELECT, with no columns, and from the entry if there is one.
Query *empty_select(RangeTblEntry *from = nullptr);
// Adds a column to the target list. Without a name it is resjunk.
void add_output(Query *query, Node *value, const char *name);
void add_condition(Query *query, Node *condition);
SortGroupClause *sort_key(Query *query, Node *value, SortByDir direction);

// These take over the queries, which must not be used elsewhere.
Query *select_all_from(Query *subquery);
Query *union_all(Query *first, Query *second);

// IS NULL or IS NOT NULL of a raw or an analysed value. An analysed one is tested as a strict function sees
// it, so a row of NULLs is not NULL.
Node *null_test(const void *value, NullTestType type);

// IS NOT NULL of a copy of the value.
inline Node *is_not_null(Node *value) {
    return null_test(copy_node(value), IS_NOT_NULL);
}

} // namespace feature_ext
