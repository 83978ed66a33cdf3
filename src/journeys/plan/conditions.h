// The conditions of a query that a data view below it may apply to its tables.
#pragma once

#include "journeys/plan/conversions.h"
#include "pg/memory.h"

namespace feature_ext::journeys {

// A test of one column of a subquery. No other row of the subquery can matter to the statement.
struct ColumnCondition {
    // For when the subquery has come to give only rows that pass.
    void remove() const;
    // The same condition, on a column of a query one level further down.
    ColumnCondition passed_down(int inner_column) const;

    Node **clause_slot; // where it is written
    int column;
    ColumnTest test; // with no operator for IS NOT NULL; its value belongs to the subquery's level
};

using ColumnConditions = Vector<ColumnCondition>;

// 0 unless the node is a column of the item.
int column_of(const Node *node, int rt_index);
bool reads_with_query(Node *node);

// Whether a condition on one of the query's columns may as well be applied to its FROM clause.
bool passes_rows_through(const Query *query);

// Those of the query's own WHERE and ON clauses. With `above`, also those on the query's columns that pass
// on.
ColumnConditions conditions_on(Query *query, int rt_index, std::span<const ColumnCondition> above);

} // namespace feature_ext::journeys
