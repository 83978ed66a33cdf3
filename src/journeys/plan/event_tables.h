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

// Adds conditions to that subquery. Expressions that are passed in belong to the level of the query that
// reads it.
class EventTables {
public:
    // Finds the subquery. It gives none unless the FROM clause has such a subquery, joined to nothing but
    // lookups.
    static std::optional<EventTables> in(Query *query, const Node *person, const Node *time);

    // The column's number, if the node is a column of the subquery, or else 0.
    int column_of(const Node *node) const;

    // Each keep_ method adds a condition. This one keeps the rows that have a person and a finite time.
    void keep_events() const;
    void keep_times(const TimeBound &bound) const;
    // Keeps the rows whose column passes the test as text. Its type must be one that prints_as_cast.
    void keep_texts(int column, const ColumnTest &test) const;
    void keep_values(int column) const;
    // Keeps the people who have an event within the bounds, if the planner expects that to save time. It does
    // only if there are indexes.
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
