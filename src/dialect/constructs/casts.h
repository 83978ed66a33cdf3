#pragma once

#include "dialect/statement.h"

namespace feature_ext::dialect {

// Gives the dialect's meaning to a cast that a rule has made.
void adapt_cast(Statement &statement, TypeCast *cast);

} // namespace feature_ext::dialect
