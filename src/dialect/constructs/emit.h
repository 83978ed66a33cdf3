// What the two halves of EMIT share: emit.cpp reads the clause, and emit_layers.cpp restructures the query.
#pragma once

#include "dialect/markers.h"

namespace feature_ext::dialect {

inline constexpr const char *emit_construct = "EMIT";

} // namespace feature_ext::dialect
