// What PostgreSQL has received from the client and not yet read. Use these only between messages; neither
// waits for more.
#pragma once

#include "pg/postgres.h"

#include <optional>

namespace feature_ext {

std::optional<char> peek_buffered_input();

// Moves as much as fits, and returns how much that was.
size_t take_buffered_input(std::span<char> output);

} // namespace feature_ext
