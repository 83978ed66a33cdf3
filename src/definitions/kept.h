// Looks up the definitions that dropped.h has kept after a DROP ... CASCADE, for the functions that create,
// find or drop a definition.
#pragma once

#include "definitions/definition.h"

namespace feature_ext::definitions {

// These functions see the definitions of the current user's roles. A name without a schema is looked for on
// the search path, where an existing relation hides the kept definitions of later schemas. A service goes by
// the name of its default version's view, "name@".

// Deletes a kept definition, and returns whether there was one. A service's versions go with it.
bool forget_kept(Kind kind, const RangeVar *name);

// Call this when a definition is missing. If it is kept, this raises an error that says how to get it back.
void refuse_if_kept(Kind kind, const RangeVar *name);

// The version that was the service's default, as "name@version". Null if that is not kept.
const char *kept_default(const RangeVar *service);

} // namespace feature_ext::definitions
