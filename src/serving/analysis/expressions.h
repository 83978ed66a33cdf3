// Small helpers that read and build the expressions of a feature query.
#pragma once

#include "pg/memory.h"
#include "pg/query_building.h"
#include "pg/query_reading.h"

#include <functional>
#include <optional>

namespace feature_ext::serving {

// The window calls of the query itself.
List *window_calls(const Query *query);

// Rewrites an expression of `query` in terms of its input `rt_index`: each column of that subquery becomes
// the expression behind it, and a table's columns stay. The result is null if the expression is volatile or
// reads more than one row of that input.
Node *in_terms_of_input(const Query *query, int rt_index, const void *expression);

// The expression with its constants folded.
Node *folded(const void *expression);
bool is_true_constant(const Node *expression);
// Casts a value to the type and collation of the column that it replaces, which a UNION may have changed.
Node *in_place_of(const Var *column, Node *value);
// Builds "left name right" with the operator of pg_catalog.
Node *builtin_operation(const char *name, Node *left, Node *right);
// Builds GREATEST or LEAST, which ignore NULLs.
Node *extreme(MinMaxOp which, List *values);
// A constant with the least value of a date, timestamp or bigint type.
Node *earliest_time(Oid type);

// Whether the type is a timestamp or date, or a domain over one.
bool is_time_type(Oid type);

} // namespace feature_ext::serving
