#pragma once

#include "dialect/statement.h"

namespace feature_ext::dialect {

// Gives the dialect's meaning to a cast that a rule has made.
void adapt_cast(Statement &statement, TypeCast *cast);

// The raw cast of an analysed value to text, with the dialect's meaning.
Node *string_cast(Statement &statement, Node *value);

} // namespace feature_ext::dialect
