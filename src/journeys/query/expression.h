// A component's SQL expression over the fields of one event.
#pragma once

#include "journeys/catalog/stored_view.h"
#include "journeys/query/field_path.h"

namespace feature_ext::journeys {

// Checks an expression and rewrites it over the source's columns. It raises an error for one that reads other
// rows, is volatile, or depends on the reader's settings.
FieldSource field_from_expression(EventSource &source, const char *expression);

ExpressionUses uses_of_expression(EventSource &source, const char *expression);

} // namespace feature_ext::journeys
