// Spark's order of structs and arrays: part by part, with NULL as the least value, and text by its bytes
// unless it has a collation of its own.
#pragma once

#include "pg/postgres.h"

namespace feature_ext {

// Whether values of a type are structs or arrays.
bool is_nested_type(Oid type);

// Compares two values, and returns a negative number, zero or a positive number. The type may also be one
// that is not nested.
int compare_nested(NullableDatum a, NullableDatum b, Oid type, Oid collation);

} // namespace feature_ext
