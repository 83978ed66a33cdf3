// Durations as people write them, such as "5m 3 seconds", by the rules of the JavaScript library
// parse-duration.
#pragma once

#include <optional>

namespace feature_ext::templates {

// Nothing if the text has no number with a known unit.
std::optional<double> milliseconds_in(const char *text);

} // namespace feature_ext::templates
