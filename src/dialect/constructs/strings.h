// The parts of strings.cpp that other code needs in order to read a string's token.
#pragma once

#include "dialect/tokens.h"

namespace feature_ext::dialect {

// Whether a token is the r of r'...'.
bool is_raw_prefix(const Tokens &tokens, int at);

// Whether a token is a pattern or replacement whose backslashes the dialect reads.
bool is_escaped_pattern(const Tokens &tokens, int at);

bool has_triple_quotes(std::string_view quoted);

// What a string in single, double or triple quotes holds, with its backslashes.
char *string_value(const Tokens &tokens, int at);

} // namespace feature_ext::dialect
