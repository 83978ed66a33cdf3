// The fields of an analysed value that is a struct or an array of them, and the values of a map.
#pragma once

#include "dialect/statement.h"

namespace feature_ext::dialect {

bool is_array_of_structs(const Node *value);

// Whether a value is an array of structs, or a struct whose fields only origin_of can tell.
bool has_foreign_fields(Node *value, ParseState *state);

// The fields of a struct, or of the structs in an array. nullptr if they are unknown.
TupleDesc fields_of(Node *value, ParseState *state);

// The field with this number, from 1. Of an array of structs it is the array of that field.
Node *select_field(Statement &statement, ParseState *state, Node *value, int number, int location);

// The type of the numbers or booleans that the statement itself put into a map, or else InvalidOid.
Oid type_of_map_values(Node *map, ParseState *state);

// Likewise the type of the map's keys, which jsonb keeps as text.
Oid type_of_map_keys(Node *map, ParseState *state);

} // namespace feature_ext::dialect
