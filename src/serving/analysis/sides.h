// A side is whatever a query reads beside its first table: another item of FROM, or a subquery in an
// expression. Links are the comparisons that tie it to the rest.
#pragma once

#include "query/comparisons.h"
#include "serving/analysis/expressions.h"

namespace feature_ext::serving {

// inner OP outer
struct Link {
    const Query *query; // of which `inner` is an expression
    Node *inner;
    Node *outer; // an expression of the query that has the side; it may be a constant
    StrategyNumber strategy;
    Oid operation; // as written, so perhaps with the operands the other way round

    bool is_equality() const { return strategy == BTEqualStrategyNumber; }
};

struct Side {
    int item = 0;              // 0 for a subquery in an expression
    Query *subquery = nullptr; // null for a table or function
    JoinExpr *join = nullptr;  // that brings it in, unless a comma does
    Vector<Link> links;

    JoinType join_type() const { return join != nullptr ? join->jointype : JOIN_INNER; }
    const Node *condition() const { return join != nullptr ? join->quals : nullptr; }
};

// In the order of FROM.
Vector<Side> sides_in_from(const Query *query);
Side side_of_subquery(Query *subquery);

} // namespace feature_ext::serving
