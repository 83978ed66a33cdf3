#pragma once

#include "dialect/tokens.h"

namespace feature_ext::dialect {

// Whether a token is a pattern or replacement in which the dialect makes two backslashes one.
bool is_escaped_pattern(const Tokens &tokens, int at);

} // namespace feature_ext::dialect
