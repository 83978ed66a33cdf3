// PostgreSQL reads f(x) as field f of x, or as a cast to type f, if no function fits. Under `on` that reading
// must win over the dialect's function of that name, but only the type of x tells whether it exists. So the
// rules take such a call as usual, and the choice is made when it is analysed.
#pragma once

#include "dialect/statement.h"

namespace feature_ext::dialect {

// Whether a raw node is such a call, in a statement that PostgreSQL may accept.
bool may_be_field_or_cast(const Statement &statement, const Node *node);

// Keeps the call as it was typed, if the rules have changed `node`. `uses_dialect` is what they reported.
void keep_call_if_changed(Statement &statement, Node *node, const FuncCall &as_typed, bool uses_dialect);

// PostgreSQL's reading of a deferred expression that was such a call, or nullptr if it has none.
Node *resolve_ambiguous_call(Statement &statement, ParseState *state, const ColumnRef *reference);

} // namespace feature_ext::dialect
