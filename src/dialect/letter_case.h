// The other systems take letter case from Unicode. In PostgreSQL the locale C knows only A to Z, and Turkish
// has rules of its own.
#pragma once

#include "pg/nodes.h"

namespace feature_ext::dialect {

// In a UTF-8 database of such a locale, gives a Unicode collation to an analysed query's upper, lower,
// initcap and ILIKE. Text with a collation of its own keeps it.
void use_unicode_case(Query *query);

} // namespace feature_ext::dialect
