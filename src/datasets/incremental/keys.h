// A key is an expression that gives the entity of a row. Keys are kept in a plain form, in which equal()
// tells whether two are the same.
#pragma once

#include "query/comparisons.h"

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext::datasets {

// Keys of one kind compare with each other: all integers are bigint, and all strings text.
Oid kind_of(const Node *key);

// Whether a set of its values can be kept, and searched by an index or a hash table.
bool can_name_entities(const Node *value);

// An expression of the query in plain form. Null unless it is a function of the query's own columns, and
// the same each time for the same row.
Node *as_key(const Query *query, const void *expression);

// A key over the output of a SELECT, as one of the SELECT's own. Null as above.
Node *key_within(const Query *select, const Node *key);

// The key for the same columns of another item of FROM.
Node *for_item(const Node *key, int item);
Bitmapset *items_read_by(const Node *key);

// Whether rows that agree in these keys agree in that one.
bool follows_from(const Node *key, const List *keys);

// Whether the key is NULL for a row that an outer join has filled with NULLs.
bool is_null_without_row(const Node *key);

// The equality that the condition is, if it holds only where both operands name the same entity.
std::optional<BtreeComparison> as_entity_equality(const Node *condition);

} // namespace feature_ext::datasets
