// SELECT a, FROM t.
#include "dialect/tokens.h"

namespace feature_ext::dialect {
namespace {

void remove_comma(Tokens &tokens, int at) {
    if (tokens.clause(at) == Clause::select && tokens[at + 1].is("from") && !tokens[at - 1].is("select"))
        tokens.replace(at, "");
}

const Registered<TokenRule> rule({.construct = "comma before FROM", .trigger = ",", .apply = remove_comma});

} // namespace
} // namespace feature_ext::dialect
