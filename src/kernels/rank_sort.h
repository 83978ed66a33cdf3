// Stable sorting of rows by an integer.
#pragma once

#include <cstdint>
#include <span>

namespace feature_ext::kernels {

// Fills `order` with `first + i` for each index i of `ranks`, by ascending rank and then index.
void sort_by_rank(std::span<const int64_t> ranks, uint32_t first, uint32_t *order);

} // namespace feature_ext::kernels
