// Spark fixes the precision and scale of a decimal result by those of its operands: 1.0 / 3 is 0.333333. In
// BigQuery the operands decide whether a result is a NUMERIC, whose quotients have nine decimals.
#pragma once

#include "dialect/statement.h"

namespace feature_ext::dialect {

// Rounds the result of an analysed arithmetic operator, aggregate or rounding function as Spark does.
// Anything else stays as it is, and so does a result of a numeric that has no declared precision, or under
// another dialect.
Node *with_spark_scale(const Statement &statement, ParseState *state, Node *value);

// If some of the values are decimals and the rest integers or NULLs, casts all to a decimal that holds each.
List *with_common_spark_scale(ParseState *state, List *values);

// Casts a column of a UNION to such a decimal. PostgreSQL leaves each value with the scale of its branch.
Node *with_scale_of_union(ParseState *state, Node *value);

// Applies with_scale_of_union to the output columns of a query that is stored or translated. If any is
// needed, the query becomes a subquery, since the select list of a UNION cannot hold expressions.
void cast_union_outputs(Query *query);

// Whether BigQuery's NUMERIC can hold this precision and scale. Any other numeric stands for a BIGNUMERIC.
bool fits_bigquery_numeric(int precision, int scale);

// Whether the value is declared with such a precision and scale.
bool is_bigquery_numeric(const Node *value);

// Casts the value to numeric(38, 9).
Node *as_bigquery_numeric(ParseState *state, Node *value);

// Casts a value that is a NUMERIC in BigQuery, but whose precision PostgreSQL has dropped: -x, lag(x), or a
// column of a UNION. Anything else stays as it is.
Node *with_restored_precision(ParseState *state, Node *value);

} // namespace feature_ext::dialect
