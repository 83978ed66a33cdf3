#include "journeys/tasks/attribution.h"

#include "kernels/elapsed.h"

namespace feature_ext::journeys {

namespace {

Vector<Breakdown::Axis> without_dates(std::span<const Breakdown::Axis> axes) {
    Vector<Breakdown::Axis> kept(axes.begin(), axes.end());
    std::erase_if(kept, [](const Breakdown::Axis &axis) { return axis.dimension->period.has_value(); });
    return kept;
}

} // namespace

using enum Attribution::Kind;

Attributor::Attributor(Model &model, Breakdown &breakdown, const Metric &metric,
                       const Attribution &attribution, size_t column)
    : model_(model), breakdown_(breakdown), metric_(metric), attribution_(attribution), column_(column),
      undated_(model, without_dates(breakdown.axes()), 0) {
    Assert(breakdown.touched_dimension() != nullptr);
}

void Attributor::add_batch(const Marks &marks) {
    for (const Span person : model_.events.groups.people) {
        if (memchr(&marks[person.begin], 1, person.size()) == nullptr)
            continue;
        touch_groups_.clear();
        touches_.clear();
        weights_.clear();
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
        credit_run();
    }
}

void Attributor::add_touches(int64 event) {
    const std::span<const ValueId> values = breakdown_.touched_dimension()->set.in_event(event);
    SeenInGroup seen;
    for (const ValueId value : values) {
        if (value != no_value && (values.size() == 1 || seen.is_first(value, {event, event + 1}))) {
            touches_.push_back({event, value});
            weights_.add(model_.events.times[event]);
        }
    }
}

bool Attributor::has_expired(const Touch &touch, int64 event) const {
    const Events &events = model_.events;
    if (attribution_.lookback.duration)
        return kernels::elapsed(events.times[touch.event], events.times[event]) >
               *attribution_.lookback.duration;
    return attribution_.lookback.scope == GroupScope::session &&
           events.session_numbers[touch.event] != events.session_numbers[event];
}

std::span<const CellId> Attributor::cells_of(Breakdown &breakdown, int64 touch, int64 date_event) {
    if (touch == kernels::no_row)
        return breakdown.cells_at({.date_event = date_event, .has_values = false});
    model_.events.level.chosen = touches_[touch].event;
    return breakdown.cells_at({.date_event = date_event, .is_touch = true, .touched = touches_[touch].value});
}

void Attributor::add(CellId cell, Amount amount) {
    const MemoryScope scope(model_.memory);
    breakdown_.total_to_change(cell, column_).sum.add(amount);
}

void Attributor::convert(int64 event, Span touches, Amount amount) {
    // An amount that goes to a single touch is not divided, and so stays exact.
    const bool is_whole = attribution_.kind == first_touch || attribution_.kind == last_touch;
    if (is_whole || touches.size() <= 1) {
        const int64 touch = attribution_.kind == first_touch ? touches.begin : touches.end - 1;
        for (const CellId cell : cells_of(breakdown_, touches.empty() ? kernels::no_row : touch, event))
            add(cell, amount);
        return;
    }
    if (!continues_run(event, touches))
        credit_run();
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

uint32 Attributor::kind_of(int64 touch) {
    uint32 kind = 0;
    for (const CellId cell : cells_of(undated_, touch, touches_[touch].event)) {
        uint32 &longer = kinds_.find_or_add(uint64{kind} << 32 | cell).value;
        kind = longer != 0 ? longer : longer = static_cast<uint32>(kinds_.size());
    }
    return kind;
}

void Attributor::credit(const kernels::TouchCredits &credits, int64 touch, long double weight) {
    CHECK_FOR_INTERRUPTS();
    if (attribution_.kind != participation) {
        const Amount share = Amount::approximate(static_cast<double>(weight * credits.credit(touch)));
        for (const CellId cell : cells_of(breakdown_, touch, run_event_))
            add(cell, share);
        return;
    }
    // A cell gets each conversion once, however many of its touches it has.
    const Span conversions = credits.conversions_with(touch);
    for (const CellId cell : cells_of(breakdown_, touch, run_event_)) {
        int64 &counted = breakdown_.total_to_change(cell, column_).counted_until;
        const Span fresh{std::max(conversions.begin, counted - conversions_before_run_), conversions.end};
        if (fresh.begin < fresh.end) {
            counted = conversions_before_run_ + fresh.end;
            add(cell, Amount::approximate(credits.total(fresh)));
        }
    }
}

void Attributor::credit_run() {
    if (run_.empty())
        return;
    const kernels::TouchCredits credits(weights_, run_);
    const Span all{run_.front().touches.begin, run_.back().touches.end};
    // These touches are in the middle of every conversion of the run. The other touches are no more than have
    // entered or expired during it.
    Span common{run_.back().touches.begin + 1, run_.front().touches.end - 1};
    if (common.begin < common.end && undated_.axes().size() < breakdown_.axes().size()) {
        touch_groups_.move_to(common, [this](int64 touch) { return kind_of(touch); });
        touch_groups_.for_each(
            [&](const TouchGroups::Group &group) { credit(credits, group.latest, group.weight); });
    } else {
        common = {all.end, all.end};
    }
    for (const Span others : {Span{all.begin, common.begin}, Span{common.end, all.end}}) {
        for (int64 touch = others.begin; touch < others.end; ++touch)
            credit(credits, touch, 1);
    }
    conversions_before_run_ += std::ssize(run_);
    run_.clear();
}

} // namespace feature_ext::journeys
