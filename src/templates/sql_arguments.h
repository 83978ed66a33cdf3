// Finds the arguments that our own functions take as SQL: those named "sql" or "query". A parameter's value
// would become syntax there.
#pragma once

#include "dialect/tokens.h"

#include <optional>

namespace feature_ext::templates {

struct TokenRange {
    int first;
    int end;
};

// Nothing unless the token is the name in a call of such a function.
std::optional<TokenRange> sql_argument(const dialect::Tokens &tokens, int at);

} // namespace feature_ext::templates
