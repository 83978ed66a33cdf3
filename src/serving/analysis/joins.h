// The joins of a feature query: what it reads besides its first table, the comparisons that tie that to the
// rest of the query, and whether the joins keep exactly one row for each row of the first table.
#pragma once

#include "query/comparisons.h"
#include "serving/analysis/expressions.h"

namespace feature_ext::serving {

// A btree comparison "inner OP outer" between a joined input and the rest of the query.
struct JoinComparison {
    const Query *query; // of which `inner` is an expression
    Node *inner;
    Node *outer; // an expression of the query that joins the input, or a constant
    StrategyNumber strategy;
    Oid operation; // as written, so perhaps with the operands the other way round

    bool is_equality() const { return strategy == BTEqualStrategyNumber; }
};

// Something that a query reads besides its first table: another item of FROM, or a subquery in an expression.
struct JoinedInput {
    int rt_index = 0;          // 0 for a subquery in an expression
    Query *subquery = nullptr; // null for a table or function
    JoinExpr *join = nullptr;  // the join that adds it, or null after a comma
    Vector<JoinComparison> comparisons;

    JoinType join_type() const { return join != nullptr ? join->jointype : JOIN_INNER; }
    const Node *condition() const { return join != nullptr ? join->quals : nullptr; }
};

// The items of FROM other than the first, in their order.
Vector<JoinedInput> joined_inputs(const Query *query);
// Describes a subquery as a joined input, with the comparisons by which it is correlated.
JoinedInput as_joined_input(Query *subquery);

// Why a query cannot be served. The reason is a sentence.
struct Refusal {
    const char *reason = nullptr;
    const char *hint = nullptr;

    explicit operator bool() const { return reason != nullptr; }
};

// Why the query's joins might drop or repeat rows of its first item. The result is false if they cannot.
Refusal refusal_of_joins(const Query *query);

} // namespace feature_ext::serving
