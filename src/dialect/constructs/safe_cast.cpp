// SAFE_CAST(x AS type), and Spark's TRY_CAST: NULL where CAST would fail.
#include "dialect/deferred.h"
#include "dialect/form.h"
#include "dialect/markers.h"
#include "dialect/tokens.h"

namespace feature_ext::dialect {
namespace {

constexpr const char *construct = "SAFE_CAST";

void mark(Tokens &tokens, int at) {
    const int open = tokens.enclosing(at);
    if (!tokens[open - 1].is_any({"safe_cast", "try_cast"}) || tokens.opens_query(open) ||
        tokens.partner(open) == Tokens::none)
        return;
    tokens.replace(open - 1, psprintf("%s(CAST", quoted_marker(construct)));
    tokens.replace(tokens.partner(open), "))");
}

Node *resolve(Statement &statement, ParseState *state, Node *node) {
    const auto *call = castNode(FuncCall, node);
    auto *type = make<TypeCast>(*nth<TypeCast>(call->args, 0));
    Node *value = analyse_expression(state, type->arg);
    type->arg = null_constant();
    const char *form = exprType(value) == UNKNOWNOID ? "feature_ext.cast_or_null(CAST($1 AS text), $2)"
                                                     : "feature_ext.cast_or_null($0)";
    return analyse_expression(state,
                              fill_form(statement, form, call, list_of(analysed(statement, value), type)));
}

void defer_cast(Statement &statement, Node *node) {
    FuncCall *call = as_marker_call(node, construct);
    if (call == nullptr || list_length(call->args) != 1 || !IsA(linitial(call->args), TypeCast))
        return;
    const char *name = bare_name(nth<TypeCast>(call->args, 0)->arg);
    call->funcname = list_of(makeString(pstrdup(construct)));
    defer(statement, resolve, node, name != nullptr ? name : "safe_cast");
}

const Registered<TokenRule> spelling({.construct = construct, .trigger = "as", .apply = mark});
const Registered<TreeRule> meaning({.node = T_FuncCall, .apply = defer_cast});

} // namespace
} // namespace feature_ext::dialect
