// The events that a task counts: those of its "date_range" that pass all of its "filters".
#pragma once

#include "journeys/engine/filter.h"

namespace feature_ext::journeys {

// The task's date range in local times, or none. An open end is infinite.
std::optional<Span> date_range_of(const Json &task);

class EventSelection {
public:
    EventSelection(const Json &task, Model &model);

    // Removes the range's lower bound, for a task that needs each person's whole past. Returns the range as
    // it was.
    Span open_start();

    // Selects the events of the current batch. The methods below need this to have been called.
    void compute();
    const Marks &selected() const { return selected_; }
    // The people and sessions, cut to the date range.
    const Groups &visible() const { return range_ ? in_range_ : model_.events.groups; }
    // The selected events that pass one more filter.
    Marks passing(const Predicate &filter) const;

private:
    void clip(std::span<const Span> groups, Span range, Vector<Span> &clipped) const;

    Model &model_;
    std::optional<Span> range_; // of local times
    Vector<const Predicate *> filters_;
    Groups in_range_;
    Marks selected_;
};

} // namespace feature_ext::journeys
