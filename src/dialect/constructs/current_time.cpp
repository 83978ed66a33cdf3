// current_timestamp() and its kin, with empty parentheses.
#include "dialect/tokens.h"

namespace feature_ext::dialect {
namespace {

void drop_parentheses(Tokens &tokens, int at) {
    if (tokens[at + 1].is(")") && tokens.is_reserved(at - 1) &&
        tokens[at - 1].is_any(
            {"current_timestamp", "current_date", "current_time", "current_user", "localtimestamp"}))
        tokens.replace(at, at + 1, "");
}

const Registered<TokenRule> rule({.construct = "call", .trigger = "(", .apply = drop_parentheses});

} // namespace
} // namespace feature_ext::dialect
