// Numbers that never repeat or go back, whether a transaction commits or not. A sequence alone cannot promise
// that, because no privilege or trigger keeps members of pg_write_all_data from calling setval.
#pragma once

#include "pg/postgres.h"

namespace feature_ext {

// Takes `count` consecutive numbers, and returns the first. A counter has the name of a sequence in schema
// feature_ext.
int64 draw_numbers(const char *counter, int count = 1);

} // namespace feature_ext
