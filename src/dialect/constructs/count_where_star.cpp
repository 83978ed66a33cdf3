// count_where(*, condition).
#include "dialect/tokens.h"

namespace feature_ext::dialect {
namespace {

void replace_star(Tokens &tokens, int at) {
    if (tokens[at + 1].is("(") && tokens[at + 2].is("*") && tokens[at + 3].is(","))
        tokens.replace(at + 2, "1");
}

const Registered<TokenRule>
    rule({.construct = "count_where(*)", .trigger = "count_where", .apply = replace_star});

} // namespace
} // namespace feature_ext::dialect
