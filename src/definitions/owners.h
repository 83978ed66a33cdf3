// What REASSIGN OWNED and DROP OWNED do to kept definitions and personal filters.
#pragma once

#include "pg/postgres.h"

namespace feature_ext::definitions {

// Raises an error if the new owner already has a kept definition or filter of the same name.
void reassign_owned(Oid role, Oid new_owner);
void drop_owned(Oid role);

// Deletes the personal filters that wait for a data view whose definition is no longer kept.
void forget_waiting_filters();

} // namespace feature_ext::definitions
