// A data view, as far as one task needs it: a component is read from the definition when it is first asked
// for, and only those are computed.
//
// The model has two uses. While a query is written, it checks the definition and finds the fields to fetch.
// While the query runs, it computes the components.
#pragma once

#include "journeys/engine/components.h"
#include "journeys/engine/fields.h"

namespace feature_ext::journeys {

// The first two inputs of every task.
enum { person_input, time_input };

class FieldBinder {
public:
    // These say where a field or an expression is among the inputs, in the form that fields.h describes.
    virtual Json bind(const char *field) = 0;
    virtual Json bind_expression(const char *component, const char *expression) = 0;
};

// Which other events a task needs for one event's result. The planner may skip the rest.
struct EventsNeeded {
    // These two are for the values of components, and count events even outside the date range.
    bool earlier_events = false;
    bool later_events = false;
    bool whole_groups = false; // for filters: all of a session or a person, within the date range
};

class Model {
public:
    Model(const Json &definition, FieldBinder &binder);

    Dimension *dimension(const char *id);
    // Any metric that a freeform table can show.
    Metric *table_metric(const char *id);
    // As table_metric, but the metric's total must be a sum.
    Metric *metric(const char *id);
    // As metric, but it must have amounts that do not depend on sessions. `setting` is for the error message.
    Metric *added_metric(const char *setting, const char *id);
    // The field or the expression that a component with these settings reads.
    FieldReader *field_of(const char *id, const Json &settings);
    void need(GroupScope scope) { needs_sessions_ = needs_sessions_ || scope == GroupScope::session; }
    // Call this once, after asking for all components.
    void finish();

    // "dimension" or "metric", or null if the data view has no such component.
    const char *kind_of(const char *id) const;
    bool uses(const char *id) const { return find(id) != nullptr; }
    // Whether an event's values, and whether it passes the filters, follow from that event alone.
    bool is_per_event() const {
        return !events_needed.earlier_events && !events_needed.later_events && !events_needed.whole_groups &&
               !needs_sessions_;
    }
    // The definition, without the components that were not asked for.
    Json used_definition() const;

    // Computes the components for a batch. It allocates in the current memory context, which must last as
    // long as the batch.
    void compute(const engine::Batch &batch, std::span<const TaskInput> inputs);

    // Chooses each element of the level in each event, and calls `visit(event, element)`.
    template <typename Visit>
    void for_each_element(NestingLevel &level, const Visit &visit) {
        events.groups.for_each_event([&](int64 event) {
            events.level.chosen = event;
            level.for_each_choice([&](int64 element) { visit(event, element); });
        });
    }

    MemoryContext memory = CurrentMemoryContext;
    ValueDictionary values;
    Events events;
    LocalClock clock;
    EventsNeeded events_needed;

private:
    Component *find(const char *id) const;
    Json settings_of(const char *id, const char *kind) const;
    template <typename Make>
    Component *component(const char *id, const Make &make_one);

    Json definition_;
    FieldBinder &binder_;
    FieldReaders fields_{events, values, clock};
    Vector<std::pair<const char *, FieldReader *>> bound_;
    Vector<Component *> components_; // each after those that it reads
    Vector<const char *> unfinished_;

    int64 session_timeout_;
    bool needs_sessions_ = false;
    Vector<Metric *> session_starters_;
};

} // namespace feature_ext::journeys
