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

// Calls `read` on the raw tree. The text must be exactly one expression, so it can stand in parentheses in a
// query. The positions of errors refer to it.
void read_expression(const char *text, FunctionRef<void(Node *)> read);

// Null unless the node is a single name.
const char *name_in(const Node *node);
// Null unless the node applies an operator that has no schema.
const char *operator_in(const Node *node);
// Its digits, or null unless the node is a number.
const char *number_in(const Node *node);

// Splits the path of a field, which is names joined by dots, with [] after each array. Each part of the
// result is a name, or null for [].
Vector<const char *> parse_path(const char *path);

// Translates the formula of a calculated metric, which has numbers, metric ids, +, -, *, / and parentheses.
// The result is SQL of type numeric, and is NULL where a divisor is zero. `total_of` gives a metric's SQL.
const char *formula_sql(const char *formula, FunctionRef<const char *(const char *)> total_of);

} // namespace feature_ext::journeys
