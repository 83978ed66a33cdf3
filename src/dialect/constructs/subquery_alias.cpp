// A subquery in FROM with no alias, which PostgreSQL accepts from version 16 on.
#include "dialect/tokens.h"

namespace feature_ext::dialect {
namespace {

void add_alias(Tokens &tokens, int at) {
    if (!tokens.opens_query(at) || !tokens.starts_from_item(at))
        return;
    const int next = tokens.after(at);
    if (!tokens[next].is("as") && !tokens.is_name(next))
        tokens.insert_after(next - 1, psprintf("AS unnamed_subquery_%d", at));
}

const Registered<TokenRule> rule({.construct = "subquery",
                                  .trigger = "(",
                                  .when = TokenRule::When::afterwards,
                                  .is_foreign = false,
                                  .apply = add_alias});

} // namespace
} // namespace feature_ext::dialect
