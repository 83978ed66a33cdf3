// The conditions of a query that a data view below it may apply to its tables.
#pragma once

#include "journeys/plan/conversions.h"
#include "pg/memory.h"

namespace feature_ext::journeys {

// A test of one column of a subquery. No other row of the subquery can matter to the statement.
struct ColumnCondition {
    // Replaces the condition by true, once the subquery gives only rows that pass it.
    void remove() const;
    // The same condition, on a column of a query one level further down.
    ColumnCondition passed_down(int inner_column) const;

    Node **clause_slot; // the pointer to the clause, in the query that has it
    int column;
    ColumnTest test; // with no operator for IS NOT NULL; its value belongs to the subquery's level
};

using ColumnConditions = Vector<ColumnCondition>;

// The column's number, if the node is a column of that range table entry, or else 0.
int column_of(const Node *node, int rt_index);
// Whether the tree reads a WITH query anywhere.
bool reads_with_query(Node *node);

// Whether a condition on one of the query's columns may as well be applied to its FROM clause.
bool passes_rows_through(const Query *query);

// The conditions on one range table entry. They come from the query's own WHERE and ON clauses, and from
// those of `above`, the conditions on the query's columns, that can be passed down.
ColumnConditions conditions_on(Query *query, int rt_index, std::span<const ColumnCondition> above);

} // namespace feature_ext::journeys
