// Names in any case where PostgreSQL has no hook. A name that matches nothing is left as it is.
#pragma once

#include "dialect/statement.h"

namespace feature_ext::dialect {

// For a TreeRule. The name may be that of a WITH query.
void respell_table(Statement &statement, RangeVar *table);

void respell_column(Statement &statement, Oid table, char *&name, int location);

} // namespace feature_ext::dialect
