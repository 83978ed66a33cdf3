// How a computed time relates to the stored time that it is made of.
#pragma once

#include "serving/analysis/expressions.h"

namespace feature_ext::serving {

// How far a computed time may lie from the stored time, in seconds or in an integer time's own unit. Rounding
// down to a day gives -86400 to 0. Of a set operation, all but earliest_of_any_branch describe the first
// branch.
struct TimeOffset {
    double earliest = 0;
    double latest = 0;
    double earliest_of_any_branch = 0;
    double step = 0; // the unit to which the time is rounded down, or 0
};

// The size of an amount that is added to `time`, in the unit of TimeOffset. An amount that is no constant
// counts as 1.
double size_of(const Node *amount, const Node *time);

// The offset of a time expression, whose columns are followed into the query's subqueries.
TimeOffset time_offset_of(const Query *query, Node *time);

// Whether the expression grows with the stored time. It is assumed to, unless it is known to fall, as -epoch
// does, or to wrap around, as the hour does.
bool grows_with_time(const Query *query, Node *time);

// Whether the node is a call such as date_trunc.
bool rounds_time(const Node *node);

} // namespace feature_ext::serving
