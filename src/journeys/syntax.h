// Parses the text in definitions: the paths of fields, and the formulas, expressions and conditions, which
// are written in SQL.
#pragma once

#include "pg/function_ref.h"
#include "pg/memory.h"
#include "pg/nodes.h"

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext::journeys {

// Parses the text, and calls `read` on the raw tree. The text must be exactly one expression, so that it is
// safe in parentheses in a query. Error positions refer to the text.
void read_expression(const char *text, FunctionRef<void(Node *)> read);

// The name, if the node is an unqualified column reference, or else null.
const char *name_in(const Node *node);
// The operator's name, if the node applies an unqualified operator, or else null.
const char *operator_in(const Node *node);
// The digits, if the node is a numeric constant, or else null.
const char *number_in(const Node *node);

// Splits the path of a field, which is names joined by dots, with [] after each array. Each part of the
// result is a name, or null for [].
Vector<const char *> parse_path(const char *path);

// Translates the formula of a calculated metric, which has numbers, metric ids, +, -, *, / and parentheses.
// The result is SQL of type numeric, and is NULL where a divisor is zero. `total_of` gives a metric's SQL.
const char *formula_sql(const char *formula, FunctionRef<const char *(const char *)> total_of);

} // namespace feature_ext::journeys
