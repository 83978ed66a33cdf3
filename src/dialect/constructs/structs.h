// The parts of structs.cpp that other constructs use to make a struct.
//
// A column cannot be of type record, so a struct(...) in a stored query needs a composite type.
#pragma once

#include "dialect/statement.h"

namespace feature_ext::dialect {

// The type for an analysed row's names and types, in the schema of a table or view that is about to be
// created. It is made if it is not there. One user's structs of one shape share a type.
Oid named_type_for(const RowExpr *row, const RangeVar *relation);

// The marker that follows a field's value among the arguments of struct, and holds its name.
inline constexpr const char *field_name_construct = "name of a struct's field";

// Completes a row that has names and analysed values.
Node *as_struct(Statement &statement, ParseState *state, RowExpr *row);

} // namespace feature_ext::dialect
