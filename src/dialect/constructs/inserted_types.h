// For constructs that fit a value to the column that INSERT gives it to.
#pragma once

#include "dialect/statement.h"

namespace feature_ext::dialect {

// The type that each value goes into, or InvalidOid where that cannot be told. It is the same before and
// after the rules that respell the columns and pass over a tracked table's stamp.
Vector<Oid> inserted_types(const InsertStmt *insert);

} // namespace feature_ext::dialect
