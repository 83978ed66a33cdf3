// The subquery of a data view or a report that calls feature_ext.journey. Views store it, so it is improved
// when it is planned, for what the statement reads of it.
#pragma once

#include "journeys/plan/conditions.h"
#include "journeys/plan/event_tables.h"
#include "journeys/tasks/runner.h"

namespace feature_ext::journeys {

class JourneyQuery {
public:
    // Null for a query of any other shape.
    static JourneyQuery *of(Query *query);

    // Whether the column is the number of an event, or NULL for a row that the view does not show.
    bool is_event_number(int column) const;

    // Only the rows matter that pass the conditions, and that have a value in the column `selecting`, unless
    // that is 0. The calls that nothing reads must be gone, except for that column's.
    //
    // If no column needs a person's other events, this takes the window out, and returns true. The query then
    // has only the rows that the view shows, and no number.
    bool make_plain(int selection_column, std::span<const ColumnCondition> conditions);
    // Otherwise this leaves out the events that cannot matter.
    void skip_events(int selection_column, std::span<const ColumnCondition> conditions,
                     ParamListInfo parameters);

    JourneyQuery(Query *query, const EventTables &tables, Node *person, Node *time)
        : query_(query), tables_(tables), person_(person), time_(time) {}

private:
    // The calls are read when they are first asked for, since most are dropped unread.
    struct Call {
        TargetEntry *column;
        const WindowFunc *node;
        TaskRunner *runner;

        // Null unless it gives one.
        const Dimension *dimension() const;
        // Null unless its values are just those of one of its inputs.
        Node *copied_input() const;
    };

    struct Range {
        Vector<TimeBound> bounds;
        bool is_exact = false;
    };

    std::span<const Call> calls();
    const Call *call_at(int column);
    Node *plain_value(const Call &call) const;
    Range range_of(const ColumnCondition &condition);
    bool apply_to_person(const ColumnCondition &condition) const;
    void apply_to_dimension(const ColumnCondition &condition);

    Query *query_;
    EventTables tables_;
    Node *person_;
    Node *time_;
    Vector<Call> calls_;
};

} // namespace feature_ext::journeys
