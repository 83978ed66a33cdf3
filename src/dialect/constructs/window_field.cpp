// f(x) OVER (...).field, where PostgreSQL wants parentheses around the call.
#include "dialect/tokens.h"

namespace feature_ext::dialect {
namespace {

// The first token of the call that ends just before `at`.
int start_of_call(const Tokens &tokens, int at) {
    at--;
    if (tokens[at].is(")") && tokens[tokens.partner(at) - 1].is("filter"))
        at = tokens.partner(at) - 2;
    if (tokens[at].is("nulls"))
        at -= 2;
    if (!tokens[at].is(")") || tokens.partner(at) == Tokens::none)
        return Tokens::none;
    at = tokens.partner(at) - 1;
    return tokens[at - 1].is(".") ? at - 2 : at;
}

void add_parentheses(Tokens &tokens, int at) {
    const int next = tokens.after(at + 1);
    if (!tokens[next].is_any({".", "["}))
        return;
    if (const int start = start_of_call(tokens, at); start >= 0) {
        tokens.insert_before(start, "(");
        tokens.insert_after(next - 1, ")");
    }
}

const Registered<TokenRule>
    rule({.construct = "field of a window function", .trigger = "over", .apply = add_parentheses});

} // namespace
} // namespace feature_ext::dialect
