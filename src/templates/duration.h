// Durations as people write them, such as "5m 3 seconds", by the rules of the JavaScript library
// parse-duration.
#pragma once

#include <optional>

namespace feature_ext::templates {

struct Duration {
    // The total, or nullopt if the text has no number with a known unit, or has an ambiguous one such as
    // "1,5".
    std::optional<double> milliseconds;
    // A sentence about the first part of the text that was not understood, if there is one.
    const char *fault = nullptr;
};

Duration read_duration(const char *text);

} // namespace feature_ext::templates
