// For constructs that need a layer of query above the windows.
#pragma once

#include "dialect/statement.h"

namespace feature_ext::dialect {

// Adds a raw boolean expression to the SELECT's QUALIFY, which it need not have yet.
void add_qualify_condition(SelectStmt *select, Node *condition);

// Analyses such an expression, which may call window functions. Errors name `clause`.
Node *analyse_filter(Statement &statement, ParseState *state, Node *condition, const char *clause);

} // namespace feature_ext::dialect
