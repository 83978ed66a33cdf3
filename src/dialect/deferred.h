// Work that must wait until PostgreSQL's analyser gets to an expression, because it depends on types or on
// the columns in sight. The expression is swapped for a ColumnRef that holds it, since the analyser has a
// hook for no other expression.
#pragma once

#include "dialect/statement.h"

extern "C" {
#include <parser/parse_expr.h>
}

namespace feature_ext::dialect {

// A raw expression that is analysed by calling `resolver` on `node`. As a target it is called `name`, or else
// what PostgreSQL calls an operator's result.
Node *deferred(Statement &statement, Resolver resolver, Node *node, const char *name = nullptr);

// Makes a ColumnRef, A_Expr, FuncCall or A_Indirection deferred, in place.
void defer(Statement &statement, Resolver resolver, Node *node, const char *name = nullptr);

// Overwrites a node that `defer` accepts with any raw expression.
void replace_expression(Statement &statement, Node *node, Node *replacement, const char *name = nullptr);

// A shallow copy of a node that `defer` accepts, which stays valid when the node is replaced.
Node *move_out(const Node *node);

// A target that makes no column, but has `resolver` called when its turn comes. The result is ignored.
ResTarget *deferred_step(Statement &statement, Resolver resolver, Node *node);

// Wraps an analysed expression, so that it can be part of a raw one.
Node *analysed(Statement &statement, Node *expression);
bool is_analysed(const Statement &statement, const Node *node);

inline Node *analyse_expression(ParseState *state, Node *raw) {
    return transformExpr(state, raw, state->p_expr_kind);
}

// Analyses an expression once more than the query has it, and leaves no trace of that in the query.
Node *analyse_on_trial(ParseState *state, const Node *raw);

// What a deferred expression holds, or nullptr if the node is something else.
Node *deferred_content(const Node *node);

// A number that stays with a deferred expression and its copies.
void tag_deferred(Node *node, int tag);
std::optional<int> tag_of_deferred(const ColumnRef *reference);

Node *resolve_deferred(Statement &statement, ParseState *state, const ColumnRef *reference);

} // namespace feature_ext::dialect
