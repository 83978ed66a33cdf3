// A form is a PostgreSQL expression, as text, that a foreign call becomes.
#pragma once

#include "dialect/statement.h"

namespace feature_ext::dialect {

// The raw expression, with the raw arguments in place of $1 to $9 and all of them in place of $0. Its
// functions, operators and types are pg_catalog's. A function may instead have the schema feature_ext, or
// "installation", which stands for the one that the extension was created in. Errors point at the call. Only
// a raw argument may be named twice.
Node *fill_form(Statement &statement, const char *form, const FuncCall *call, const List *arguments);

// A copy of a raw argument that is needed twice. Refuses one that is very large.
Node *repeat_argument(Statement &statement, const FuncCall *call, Node *argument);

} // namespace feature_ext::dialect
