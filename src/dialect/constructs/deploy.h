// Free of postgres.h.
#pragma once

#include "dialect/lexer.h"

namespace feature_ext::dialect {

inline bool starts_deployment_statement(const Token &first, const Token &second) {
    return first.is("deploy") ||
           (first.is_any({"show", "drop"}) && second.is_any({"deployment", "deployments"}));
}

} // namespace feature_ext::dialect
