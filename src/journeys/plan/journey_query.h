// The subquery of a data view or a report that calls feature_ext.journey. Views store it, so it is improved
// when it is planned, for what the statement reads of it.
#pragma once

#include "journeys/plan/conditions.h"
#include "journeys/plan/event_tables.h"
#include "journeys/tasks/runner.h"

namespace feature_ext::journeys {

class JourneyQuery {
public:
    // Recognises such a subquery. It gives null for a query of any other shape.
    static JourneyQuery *of(Query *query);

    // Whether the column is the number of an event, or NULL for a row that the view does not show.
    bool is_event_number(int column) const;

    // For both methods below, the statement needs only the rows that pass the conditions, and that have a
    // value in `selection_column` unless that is 0. The caller must have removed the calls that nothing
    // reads, except for that column's.
    //
    // If no column needs a person's other events, this takes the window out, and returns true. The query then
    // has only the rows that the view shows, and no number.
    bool make_plain(int selection_column, std::span<const ColumnCondition> conditions);
    // For a query that keeps its window, this leaves out the events that cannot affect those rows.
    void skip_events(int selection_column, std::span<const ColumnCondition> conditions,
                     ParamListInfo parameters);

    JourneyQuery(Query *query, const EventTables &tables, Node *person, Node *time)
        : query_(query), tables_(tables), person_(person), time_(time) {}

private:
    // One call of feature_ext.journey. Calls are parsed only when they are first needed, since most are
    // dropped unread.
    struct Call {
        TargetEntry *column;
        const WindowFunc *node;
        TaskRunner *runner;

        // The dimension that the call gives, or null.
        const Dimension *dimension() const;
        // The input whose values the call gives unchanged, or null.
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
