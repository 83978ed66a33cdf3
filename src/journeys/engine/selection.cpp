#include "journeys/engine/selection.h"

namespace feature_ext::journeys {

std::optional<Span> date_range_of(const Json &task) {
    if (task["date_range"].is_null())
        return std::nullopt;
    const Vector<Json> days = task.items("date_range");
    if (days.size() != 2)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("date_range must hold two dates, the first day and the last"),
                errhint("Write '{2024-01-01,2024-01-31}'. NULL leaves an end open."));
    const Timestamp first = days[0].is_null() ? DT_NOBEGIN : time_from_text(days[0].as_text("date_range"));
    const Timestamp last = days[1].is_null() ? DT_NOEND : time_from_text(days[1].as_text("date_range"));
    if (first > last)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("date_range ends on %s, before it starts on %s", days[1].plain(), days[0].plain()));
    return Span{first, TIMESTAMP_NOT_FINITE(last) ? last : last + USECS_PER_DAY};
}

EventSelection::EventSelection(const Json &task, Model &model) : model_(model), range_(date_range_of(task)) {
    for (const Json &filter : task.items("filters"))
        filters_.push_back(read_filter(filter, model));
}

Span EventSelection::open_start() {
    model_.events_needed.earlier_events = true;
    const Span given = range_.value_or(Span{DT_NOBEGIN, DT_NOEND});
    if (range_)
        range_->begin = DT_NOBEGIN;
    return given;
}

void EventSelection::clip(std::span<const Span> groups, Span range, Vector<Span> &clipped) const {
    const int64 *times = model_.events.times.data();
    const auto first_from = [&](Span group, Timestamp local) {
        return std::partition_point(times + group.begin, times + group.end,
                                    [&](int64 time) { return model_.clock.local(time) < local; }) -
               times;
    };
    clipped.clear();
    for (const Span group : groups) {
        if (const Span part{first_from(group, range.begin), first_from(group, range.end)}; !part.empty())
            clipped.push_back(part);
    }
}

void EventSelection::compute() {
    if (range_) {
        clip(model_.events.groups.people, *range_, in_range_.people);
        clip(model_.events.groups.sessions, *range_, in_range_.sessions);
    }
    selected_.assign(model_.events.size(), 0);
    for (const Span person : visible().people)
        std::fill(selected_.begin() + person.begin, selected_.begin() + person.end, 1);
    for (const Predicate *filter : filters_)
        std::ranges::copy(passing(*filter), selected_.begin());
}

Marks EventSelection::passing(const Predicate &filter) const {
    Marks marks = FilterEvaluator(model_.events, model_.clock, visible()).evaluate(filter, GroupScope::event);
    std::ranges::transform(marks, selected_, marks.begin(), std::bit_and());
    return marks;
}

} // namespace feature_ext::journeys
