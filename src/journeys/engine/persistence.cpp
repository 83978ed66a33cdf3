#include "journeys/engine/persistence.h"

#include "journeys/errors.h"
#include "kernels/attribution.h"

namespace feature_ext::journeys {

using kernels::End;
using kernels::Frame;

TouchWindow TouchWindow::read(const char *setting, const char *text, Model &model) {
    if (strpbrk(text, "0123456789") != nullptr)
        return {GroupScope::person, duration_of(setting, text)};
    const bool is_session = pg_strcasecmp(text, "session") == 0;
    if (!is_session && pg_strcasecmp(text, "person") != 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s \"%s\" is not known", setting, text),
                errhint("Write \"session\", \"person\", or an interval such as \"30 days\"."));
    model.need(is_session ? GroupScope::session : GroupScope::person);
    return {is_session ? GroupScope::session : GroupScope::person};
}

Persistence::Persistence(const Json &settings, const ValueColumn &set, Model &model)
    : model_(model), set_(set), allocation_(static_cast<Allocation>(
                                    choose("allocation", settings.text("allocation"),
                                           {"most_recent", "original", "all", "first_known", "last_known"}))),
      values_{allocation_ == Allocation::all ? &all_values_ : set.level} {
    if (set.level->parent != nullptr)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("the values of an array cannot persist"),
                errhint("Leave out \"allocation\", or give the metric an \"attribution\"."));
    all_values_.parent = set.level;
    model.events_needed.earlier_events = true;
    model.events_needed.later_events |= looks_ahead();

    constexpr std::string_view prefix = "metric:";
    const char *expiration = settings.text_or("expiration", "session");
    if (pg_strncasecmp(expiration, prefix.data(), prefix.size()) == 0)
        ended_by_ = model.added_metric("expiration", expiration + prefix.size());
    else
        window_ = TouchWindow::read("expiration", expiration, model);
    if ((ended_by_ != nullptr || window_.duration) && allocation_ > Allocation::original)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("allocation \"%s\" cannot expire at \"%s\"", settings.text("allocation"), expiration),
                errhint("Its expiration is \"session\" or \"person\"."));
}

// `source_of(frame)` is the event whose value the frame's own event gets.
template <typename SourceOf>
void Persistence::carry(const SourceOf &source_of) {
    values_.ids.resize(set_.ids.size());
    model_.events.groups.for_each(window_.scope, [&](Span group) {
        for (int64 event = group.begin; event < group.end; ++event) {
            const Span rows{group.begin, looks_ahead() ? group.end : event + 1};
            const int64 source = source_of(Frame{event, group, rows, {}, false});
            values_.ids[event] = source == kernels::no_row ? no_value : set_.ids[source];
        }
    });
}

// A value expires a fixed time after the event that it was taken from. Values that were not taken do not
// count, so the search of kernels/attribution.h does not apply.
void Persistence::carry_for_a_time(int64 duration) {
    const Vector<int64> &times = model_.events.times;
    int64 source = kernels::no_row;
    carry([&](const Frame &frame) {
        if (source < frame.partition.begin || kernels::elapsed(times[source], times[frame.row]) > duration)
            source = kernels::no_row;
        const bool is_taken = source == kernels::no_row || allocation_ == Allocation::most_recent;
        if (is_taken && set_.ids[frame.row] != no_value)
            source = frame.row;
        return source;
    });
}

void Persistence::gather_all() {
    SeenInGroup seen;
    values_.ids.clear();
    all_values_.within.assign(model_.events.size(), {});
    model_.events.groups.for_each(window_.scope, [&](Span group) {
        const int64 first = std::ssize(values_.ids);
        for (int64 event = group.begin; event < group.end; ++event) {
            const ValueId id = set_.ids[event];
            if (id != no_value && seen.is_first(id, group))
                values_.ids.push_back(id);
            all_values_.within[event] = {first, std::ssize(values_.ids)};
        }
    });
    all_values_.size = std::ssize(values_.ids);
}

void Persistence::compute() {
    if (allocation_ == Allocation::all)
        return gather_all();
    if (window_.duration)
        return carry_for_a_time(*window_.duration);

    const auto sets_value = [this](int64 event) { return set_.ids[event] != no_value; };
    const auto follows_end = [this](int64 event) {
        return ended_by_ != nullptr && ended_by_->is_carried_by(event - 1);
    };
    const auto carry_from = [&](auto touch) {
        carry([&](const Frame &frame) { return touch.in(frame, sets_value, follows_end); });
    };
    if (allocation_ == Allocation::original || allocation_ == Allocation::first_known)
        carry_from(kernels::TouchInSegment<End::first>());
    else
        carry_from(kernels::TouchInSegment<End::last>());
}

} // namespace feature_ext::journeys
