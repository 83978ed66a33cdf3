// A data view shows persons as text and times as instants, whatever a table stores. An index knows only what
// is stored, so these make conditions on the stored columns.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <nodes/primnodes.h>
}

namespace feature_ext::journeys {

// A test of a column: a built-in, strict operator and its right operand.
struct ColumnTest {
    Oid op;
    Oid collation;
    Node *value;
    bool is_any = false; // the value is an array

    Node *on(Node *left) const;
};

// A call of one of the extension's functions. `declared` are the types of its parameters.
Node *own_call(const char *name, std::initializer_list<Oid> declared, Oid type, List *arguments);
Node *text_constant(const char *text);
Node *time_constant(Oid type, int64 time);

// The timestamp that a timestamptz is made from, or else the argument itself.
Node *without_instant(Node *time);
// These convert a timestamp in UTC, or a timestamptz, to a timestamptz and to a timestamp in UTC.
Node *as_instant(Node *time);
Node *as_utc(Node *time, int64 microseconds_later = 0);

// The functions below make conditions. Their first argument is an expression that a dataset's query gives as
// a column.
Node *is_finite(Node *time);
// time >= bound, and time < bound. `bound` is a timestamp in UTC.
Node *is_from(Node *time, Node *bound);
Node *is_before(Node *time, Node *bound);

// The value is neither NULL nor the empty text.
Node *has_value(Node *value);
// Whether the value, as text, passes the test. Its type must be one that prints_as_cast.
Node *text_passes(Node *value, const ColumnTest &test);
// Whether the value is among those of the query's first column, which has its type. It takes over the query.
Node *is_in(Node *value, Query *query);

// Whether a cast to text gives what a dimension shows.
bool prints_as_cast(Oid type);

} // namespace feature_ext::journeys
