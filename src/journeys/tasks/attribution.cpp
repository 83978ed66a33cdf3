#include "journeys/tasks/attribution.h"

#include "kernels/elapsed.h"

namespace feature_ext::journeys {

using enum Attribution::Kind;

void Attributor::add_batch(const Marks &marks) {
    for (const Span person : model_.events.groups.people) {
        if (memchr(&marks[person.begin], 1, person.size()) == nullptr)
            continue;
        touches_.clear();
        touch_times_.clear();
        int64 first = 0;
        for (int64 event = person.begin; event < person.end; ++event) {
            CHECK_FOR_INTERRUPTS();
            add_touches(event);
            while (first < std::ssize(touches_) && has_expired(touches_[first], event))
                ++first;
            for (const Amount amount : metric_.in_event(event)) {
                if (marks[event] != 0 && amount.exists())
                    convert(event, {first, std::ssize(touches_)}, amount);
            }
        }
        share_run();
    }
}

void Attributor::add_touches(int64 event) {
    const std::span<const ValueId> values = breakdown_.touched_dimension()->set.in_event(event);
    FirstSightings sightings;
    for (const ValueId value : values) {
        if (value != no_value && (values.size() == 1 || sightings.is_first(value, {event, event + 1}))) {
            touches_.push_back({event, value});
            touch_times_.push_back(model_.events.times[event]);
        }
    }
}

bool Attributor::has_expired(const Touch &touch, int64 event) const {
    const Events &events = model_.events;
    if (attribution_.lookback.duration)
        return kernels::elapsed(events.times[touch.event], events.times[event]) >
               *attribution_.lookback.duration;
    return attribution_.lookback.scope == Scope::session &&
           events.session_numbers[touch.event] != events.session_numbers[event];
}

std::span<const CellId> Attributor::cells_of(int64 touch, int64 date_event) {
    if (touch == kernels::no_row)
        return breakdown_.cells_at({.date_event = date_event, .has_values = false});
    model_.events.level.chosen = touches_[touch].event;
    return breakdown_.cells_at(
        {.date_event = date_event, .is_touch = true, .touched = touches_[touch].value});
}

void Attributor::add(CellId cell, Amount amount) {
    const MemoryScope scope(model_.memory);
    breakdown_.total_to_change(cell, column_).sum.add(amount);
}

void Attributor::convert(int64 event, Span touches, Amount amount) {
    // What goes to one place stays exact.
    const bool is_whole = attribution_.kind == first_touch || attribution_.kind == last_touch;
    if (is_whole || touches.size() <= 1) {
        const int64 touch = attribution_.kind == first_touch ? touches.begin : touches.end - 1;
        for (const CellId cell : cells_of(touches.empty() ? kernels::no_row : touch, event))
            add(cell, amount);
        return;
    }
    if (!continues_run(event, touches))
        share_run();
    run_.push_back({touches, amount.to_double()});
    run_event_ = event;
}

bool Attributor::continues_run(int64 event, Span touches) const {
    return !run_.empty() && touches.begin < run_.back().touches.end &&
           std::ranges::all_of(breakdown_.axes(), [&](const Breakdown::Axis &axis) {
               const Dimension &dimension = *axis.dimension;
               return !dimension.period || dimension.set.ids[event] == dimension.set.ids[run_event_];
           });
}

void Attributor::share_run() {
    if (run_.empty())
        return;
    const kernels::Shares shares(attribution_.shares, touch_times_, run_);
    for (int64 touch = run_.front().touches.begin; touch < run_.back().touches.end; ++touch) {
        CHECK_FOR_INTERRUPTS();
        if (attribution_.kind != participation) {
            const Amount credit = Amount::approximate(shares.credit(touch));
            for (const CellId cell : cells_of(touch, run_event_))
                add(cell, credit);
            continue;
        }
        // A cell gets each conversion once, however many of its touches it has.
        const Span conversions = shares.conversions_with(touch);
        for (const CellId cell : cells_of(touch, run_event_)) {
            int64 &counted = breakdown_.total_to_change(cell, column_).counted_until;
            const int64 first = std::max(conversions.begin, counted - conversions_before_run_);
            counted = conversions_before_run_ + conversions.end;
            add(cell, Amount::approximate(shares.total({first, conversions.end})));
        }
    }
    conversions_before_run_ += std::ssize(run_);
    run_.clear();
}

} // namespace feature_ext::journeys
