// What counts as time in a query, which has no declared clock. Timestamps and dates always do. Another type
// does where nothing better is in sight.
#pragma once

#include "serving/analysis/reach.h"
#include "serving/analysis/sides.h"

namespace feature_ext::serving {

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
