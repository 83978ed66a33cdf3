// The settings that limit a derived dataset.
#pragma once

#include <cstdint>

namespace feature_ext::datasets {

void define_limits();

// These raise an error past the limit.
void check_column_count(int columns);
void check_size(int64_t bytes);

} // namespace feature_ext::datasets
