// PostgreSQL's types do not say which fields a struct(...) has, or what a map holds. The expression that made
// the value does.
#pragma once

#include "dialect/statement.h"

namespace feature_ext::dialect {

// Marks the RowExpr of a struct(...) that has no named type. A parsed one is never of this form.
inline constexpr CoercionForm struct_form = COERCE_EXPLICIT_CALL;

struct Origin {
    Node *expression;
    ParseState *state; // in which its Vars are read

    // The expression as a struct(...), or nullptr if it is something else.
    RowExpr *as_struct() const {
        auto *row = reinterpret_cast<RowExpr *>(expression);
        return IsA(expression, RowExpr) && row->row_format == struct_form ? row : nullptr;
    }
};

// Follows an analysed value, or the elements of an array, through subqueries, fields, arrays and functions
// that pass records on. Of several branches it takes the first.
Origin origin_of(Node *value, ParseState *state);

// Like origin_of, but follows every branch of a UNION, VALUES, CASE, COALESCE or array. Empty if there are
// too many.
Vector<Origin> origins_of(Node *value, ParseState *state);

// What each branch gives for a column that comes unchanged from a UNION or the like. NIL for any other value.
List *branches_behind(Node *value, ParseState *state);

} // namespace feature_ext::dialect
