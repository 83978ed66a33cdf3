// The conditions of a scan that let it skip rows. They stay in its filter, so skipping fewer rows is never
// wrong.
#pragma once

#include "index/format/schema.h"
#include "pg/nodes.h"
#include "query/lineage.h"

extern "C" {
#include <access/stratnum.h>
}

namespace feature_ext::index {

struct SkipCondition {
    Expr *clause;
    int column; // the time, or one of the entity's
    StrategyNumber strategy;
    Expr *value; // the same for all rows; of the column's type, or else both are integers
};

// In `clauses`, a Var names a column of the index by its varattno.
Vector<SkipCondition> find_skip_conditions(Relation index, const List *clauses);

// Whether this operator and collation tell the same values of a key column apart as the index does.
bool is_equality_of(Relation index, int column, Oid equality_operator, Oid collation);

// If the expression casts an integer or a uuid to text, as a data view does with its person, returns that
// value. It groups rows in the same way as its text does. Returns null for any other expression.
Node *identifier_cast_to_text(const void *expression);

} // namespace feature_ext::index
