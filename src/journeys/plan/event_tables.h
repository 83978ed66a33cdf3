// The subquery that reads a connection's event tables, as query/source.cpp writes it.
#pragma once

#include "journeys/plan/conversions.h"
#include "pg/function_ref.h"
#include "pg/memory.h"

#include <optional>

extern "C" {
#include <nodes/params.h>
#include <nodes/parsenodes.h>
}

namespace feature_ext::journeys {

// The times from a moment on, or those before it. The moment is a timestamp in UTC.
struct TimeBound {
    bool is_upper;
    Node *moment;
};

// Values that are passed to it belong to the level of the query that reads it.
class EventTables {
public:
    // None unless the query's FROM clause has such a subquery, and at most lookups besides.
    static std::optional<EventTables> in(Query *query, const Node *person, const Node *time);

    // 0 unless the node is one of its columns.
    int column_of(const Node *node) const;

    // Each of these makes it give fewer rows. An event has a person and a finite time.
    void keep_events() const;
    void keep_times(const TimeBound &bound) const;
    // The column must be of a type that prints_as_cast.
    void keep_texts(int column, const ColumnTest &test) const;
    void keep_values(int column) const;
    // Does so only where the planner expects that to save time, which takes indexes.
    void keep_people_with_events(std::span<const TimeBound> bounds, ParamListInfo parameters) const;

private:
    EventTables(Query *tables, int rt_index) : tables_(tables), rt_index_(rt_index) {}

    EventTables copy() const;
    // `condition(value, depth)` gets what a table gives as the column, and how many levels further down it
    // is.
    void add_conditions(int column, FunctionRef<Node *(Node *, int)> condition) const;

    Query *tables_;
    int rt_index_;
    int person_ = 0;
    int time_ = 0;
};

} // namespace feature_ext::journeys
