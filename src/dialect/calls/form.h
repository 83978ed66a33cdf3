// A form is a PostgreSQL expression, as text, that a foreign call becomes.
#pragma once

#include "dialect/statement.h"

namespace feature_ext::dialect {

// The raw expression, with the raw arguments in place of $1 to $9 and all of them in place of $0. Its
// functions are pg_catalog's, unless they have the schema feature_ext or "installation", which stands for
// the one that the extension was created in. Errors point at the call. Only a raw argument may be
// named twice.
Node *fill_form(Statement &statement, const char *form, const FuncCall *call, const List *arguments);

// A copy of a raw argument that is needed twice. Refuses one that is very large.
Node *repeat_argument(Statement &statement, const FuncCall *call, Node *argument);

// Whether the search path has a function that is neither PostgreSQL's nor in schema feature_ext.
bool has_users_function(const char *name, int arguments);

inline const char *called_name(const FuncCall *call) {
    return strVal(llast(call->funcname));
}

} // namespace feature_ext::dialect
