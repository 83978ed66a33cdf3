#include "journeys/syntax.h"

extern "C" {
#include <parser/parser.h>
}

namespace feature_ext::journeys {
namespace {

void point_into(void *text) {
    if (const int position = geterrposition(); position > 0) {
        errposition(0);
        internalerrposition(position);
        internalerrquery(static_cast<const char *>(text));
    }
}

} // namespace

void read_expression(const char *text, FunctionRef<void(Node *)> read) {
    ErrorContextCallback context{error_context_stack, point_into, const_cast<char *>(text)};
    error_context_stack = &context;
    // This mode reads a query without the word SELECT.
    const auto *query = castNode(SelectStmt, nth<RawStmt>(raw_parser(text, RAW_PARSE_PLPGSQL_EXPR), 0)->stmt);
    auto *bare = makeNode(SelectStmt);
    bare->targetList = query->targetList;
    if (!equal(query, bare) || list_length(query->targetList) != 1 ||
        nth<ResTarget>(query->targetList, 0)->name != nullptr)
        ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("\"%s\" is not one expression", text));
    read(nth<ResTarget>(query->targetList, 0)->val);
    error_context_stack = context.previous;
}

const char *name_in(const Node *node) {
    const List *names = IsA(node, ColumnRef) ? reinterpret_cast<const ColumnRef *>(node)->fields : NIL;
    return list_length(names) == 1 && IsA(linitial(names), String) ? strVal(linitial(names)) : nullptr;
}

const char *operator_in(const Node *node) {
    const List *names = IsA(node, A_Expr) ? reinterpret_cast<const A_Expr *>(node)->name : NIL;
    return list_length(names) == 1 ? strVal(linitial(names)) : nullptr;
}

const char *number_in(const Node *node) {
    const auto *constant = reinterpret_cast<const A_Const *>(node);
    if (!IsA(node, A_Const) || constant->isnull)
        return nullptr;
    if (IsA(&constant->val, Integer))
        return psprintf("%d", constant->val.ival.ival);
    return IsA(&constant->val, Float) ? constant->val.fval.fval : nullptr;
}

} // namespace feature_ext::journeys
