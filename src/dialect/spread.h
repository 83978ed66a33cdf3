// A target that makes several columns, which are known only during analysis. PostgreSQL spreads a row of them
// as it would (row).*, and a query rule then takes the row away.
#pragma once

#include "dialect/deferred.h"

namespace feature_ext::dialect {

// The raw value of such a target. The resolver must return a row from make_columns.
Node *spread(Statement &statement, Resolver resolver, Node *node);

RowExpr *make_columns(Statement &statement, int location);
RowExpr *add_column(RowExpr *columns, const char *name, Node *value);

// Adds the fields of an analysed struct. Returns false if the value has none, or they cannot be told.
bool add_fields(Statement &statement, ParseState *state, RowExpr *columns, Node *value);

// The position of the column that a raw name means, in any case. If there is none, the error names `clause`.
int index_of_column(Statement &statement, const RowExpr *columns, const ColumnRef *name, const char *clause);

// Whether a raw target's value is a star of any kind.
bool makes_columns(const Node *value);

} // namespace feature_ext::dialect
