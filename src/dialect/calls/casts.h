// Casts with the dialect's meaning.
#pragma once

#include "dialect/calls/translations.h"

namespace feature_ext::dialect {

// Gives the dialect's meaning to a cast that a rule has made.
void adapt_cast(Statement &statement, TypeCast *cast);

// The analysed cast of an analysed value.
Node *cast_value(Statement &statement, ParseState *state, const Argument &argument, Oid type);

// The part of SAFE_CAST that is the dialect's own. PostgreSQL's cast, which may fail, must follow. `type` is
// a NULL of the wanted type.
Node *begin_safe_cast(Statement &statement, ParseState *state, Node *value, Node *type, int location);

// A string constant as the dialect reads it, or nullptr if it cannot.
Node *read_literal(const Statement &statement, const Argument &literal, Oid type);

// The analysed values of the arguments, with the casts that the row's parameters ask for.
List *row_values(Statement &statement, ParseState *state, const TranslationRow &row,
                 std::span<const Argument> arguments);

} // namespace feature_ext::dialect
