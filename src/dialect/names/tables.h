// Names in any case where PostgreSQL has no hook. A name that matches nothing is left as it is.
#pragma once

#include "dialect/statement.h"

namespace feature_ext::dialect {

// Gives a table's name the spelling of the table or WITH query that it means. Only a TreeRule may call it.
void respell_table(Statement &statement, RangeVar *table);

void respell_column(Statement &statement, Oid table, char *&name, int location);

} // namespace feature_ext::dialect
