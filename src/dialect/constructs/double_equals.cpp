// a == b, and a!=-1, where PostgreSQL sees one operator.
#include "dialect/lookup.h"
#include "dialect/tokens.h"

namespace feature_ext::dialect {
namespace {

void replace_equals(Tokens &tokens, int at) {
    if (!tokens[at - 1].is(".") && !has_operator("=="))
        tokens.replace(at, "=");
}

void split_off_sign(Tokens &tokens, int at) {
    if (!tokens[at - 1].is(".") && !has_operator("!=-"))
        tokens.replace(at, "!= -");
}

// PostgreSQL parses it, but as an operator of another precedence.
const Registered<TokenRule> rule(
    {.construct = "operator ==", .trigger = "==", .when = TokenRule::When::always, .apply = replace_equals});
const Registered<TokenRule> sign_rule(
    {.construct = "operator !=", .trigger = "!=-", .when = TokenRule::When::always, .apply = split_off_sign});

} // namespace
} // namespace feature_ext::dialect
