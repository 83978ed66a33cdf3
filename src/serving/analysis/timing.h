// What counts as time in a feature query, and how a computed time relates to the stored time that it is made
// of.
//
// A query does not declare its time column. Timestamps and dates always count as time, and another type does
// only if the query has no better candidate.
#pragma once

#include "serving/analysis/expressions.h"
#include "serving/analysis/joins.h"
#include "serving/analysis/window_extent.h"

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

// Which rows of a joined input its comparisons let in, by their time: all, no later ones, or some later ones.
enum class RowTiming { any, not_later, later };

// Decides which expressions of one query count as time.
class TimeModel {
public:
    // The query's views must be expanded.
    explicit TimeModel(const Query *query);

    // Whether this is the query's first table, and has a time.
    bool is_event_table(Oid table) const { return table == table_ && has_time_column_; }

    // Whether a subquery has the same first table as the whole query.
    bool starts_with_first_table(const Query *subquery) const;

    // Whether the window's order may be a time.
    bool may_order_by(const WindowExtent &extent) const;
    // Whether something else is as likely to be the time as the window's order: a time column of the table,
    // or another window's order of the same type.
    bool is_doubtful(const Query *query, const WindowExtent &extent) const;

    RowTiming timing_of(const Query *query, const JoinedInput &input) const;

private:
    bool may_be_time(Oid type) const;

    struct Order {
        const Query *query;
        Node *time;
    };

    Vector<Order> orders_; // of the windows that look back, each once
    Oid table_ = InvalidOid;
    bool has_time_column_ = false;
    bool orders_by_time_ = false;
};

} // namespace feature_ext::serving
