// The dialect finds functions and types in schema feature_ext, after all of the search path.
#pragma once

#include "pg/postgres.h"

namespace feature_ext::dialect {

// The schema that CREATE EXTENSION was given. `construct`, which needs it, is named if there is no extension.
const char *installation_schema(const char *construct);

// The name of one of schema feature_ext's objects, on the same terms.
List *extension_object(const char *name, const char *construct);

// Whether an analysed expression calls the function of this name in schema feature_ext.
bool calls_extension(const Node *expression, std::string_view name);

} // namespace feature_ext::dialect
