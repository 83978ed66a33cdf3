// The events that a task counts: those of its "date_range" that pass all of its "filters".
#pragma once

#include "journeys/engine/filter.h"

namespace feature_ext::journeys {

// In local times. An end that is open is infinite.
std::optional<Span> date_range_of(const Json &task);

class EventSelection {
public:
    EventSelection(const Json &task, Model &model);

    // For a task that needs each person's whole past. Returns the range as it was.
    Span open_start();

    // These three are of the current batch, once this has been called.
    void compute();
    const Marks &selected() const { return selected_; }
    // All that is in the date range.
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
