// Keeps tracked tables and derived datasets from becoming Citus tables.
#pragma once

#include "pg/hook_calls.h"

namespace feature_ext::citus {

// For the object access hook. Raises an error if Citus is taking over such a table.
void check_new_trigger(const ObjectAccess &access);

} // namespace feature_ext::citus
