// The arguments of an SQL function as one JSON object, which is also how definitions are kept.
#pragma once

#include "journeys/json.h"

namespace feature_ext::journeys {

// By their names, in lower case. Arrays become arrays. Intervals and times become strings that every session
// reads alike. The first `skipped` are left out.
Json named_arguments(FunctionCallInfo fcinfo, int skipped = 0);

// From a literal such as {a,b}.
Json text_array_from(const char *literal);
// From the text of a feature_ext.list: such a literal, or one item.
Json list_from(const char *text);

// The functions below refuse options that would have no effect. Definitions that version 0.1.0 stored may
// have such options, so Model does not check for them.

// Raises an error unless the option has an effect, or is as if it were left out. `needs` says what it lacks.
void check_option(const Json &arguments, const char *option, const char *default_value, bool has_effect,
                  const char *needs);

// Takes the arguments of add_dimension or add_metric.
void check_component_options(const Json &settings);
// Takes those of freeform_table.
void check_table_options(const Json &arguments);

} // namespace feature_ext::journeys
