// Reads and checks the arguments of the SQL functions. They become one JSON object, which is also how
// definitions are stored.
#pragma once

#include "journeys/json.h"

namespace feature_ext::journeys {

// The arguments, keyed by their names in lower case. Arrays become JSON arrays. Intervals and times become
// strings that every session reads alike. The first `skipped` are left out.
Json named_arguments(FunctionCallInfo fcinfo, int skipped = 0);

// Parses an array literal such as {a,b}.
Json text_array_from(const char *literal);
// Parses the text of a feature_ext.list, which is an array literal or a single item.
Json list_from(const char *text);

// The functions below refuse options that would have no effect. Definitions that version 0.1.0 stored may
// have such options, so Model does not check for them.

// Raises an error if the option has no effect and is given a value other than its default. `needs` says what
// would give it an effect.
void check_option(const Json &arguments, const char *option, const char *default_value, bool has_effect,
                  const char *needs);

// Checks the arguments of add_dimension or add_metric.
void check_component_options(const Json &settings);
// Checks the arguments of freeform_table.
void check_table_options(const Json &arguments);

} // namespace feature_ext::journeys
