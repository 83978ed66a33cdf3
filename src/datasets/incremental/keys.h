// A key is an expression that gives the entity of a row. Keys are kept in a normal form, without join aliases
// or harmless casts, so that equal() tells whether two are the same.
#pragma once

#include "query/comparisons.h"

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext::datasets {

// The type in which keys are compared: bigint for all integers, and text for varchar too.
Oid key_type_of(const Node *key);

// Whether a set of its values can be kept, and searched by an index or a hash table.
bool can_name_entities(const Node *value);

// The normal form of an expression of the query. Null unless it is a function of the query's own columns, and
// the same each time for the same row.
Node *as_key(const Query *query, const void *expression);

// Rewrites a key over a SELECT's output as a key over its input. Null where as_key() would be.
Node *key_within(const Query *select, const Node *key);

// A copy of the key whose Vars read the same columns of another range table entry.
Node *for_rt_index(const Node *key, int rt_index);
Bitmapset *rt_indexes_read_by(const Node *key);

// Whether rows that agree in these keys agree in that one.
bool follows_from(const Node *key, const List *keys);

// Whether the key is NULL for a row that an outer join has filled with NULLs.
bool is_null_without_row(const Node *key);

// The equality that the condition is, if it holds only where both operands name the same entity.
std::optional<BtreeComparison> as_entity_equality(const Node *condition);

} // namespace feature_ext::datasets
