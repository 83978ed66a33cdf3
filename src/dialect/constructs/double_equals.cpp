// a == b.
#include "dialect/constructs/operators.h"
#include "dialect/tokens.h"

namespace feature_ext::dialect {
namespace {

void replace_equals(Tokens &tokens, int at) {
    if (!tokens[at - 1].is(".") && !has_operator("=="))
        tokens.replace(at, "=");
}

// PostgreSQL parses it, but as an operator of another precedence.
const Registered<TokenRule> rule(
    {.construct = "operator ==", .trigger = "==", .when = TokenRule::When::always, .apply = replace_equals});

} // namespace
} // namespace feature_ext::dialect
