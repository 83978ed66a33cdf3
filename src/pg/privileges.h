// The privilege checks that the executor makes for itself.
#pragma once

#include "pg/postgres.h"

namespace feature_ext {

// Raises an error unless the role may call the function.
void check_execute_privilege(Oid function, Oid role);

} // namespace feature_ext
