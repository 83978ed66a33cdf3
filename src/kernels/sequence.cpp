#include "kernels/sequence.h"

#include <limits>

namespace feature_ext::kernels {
namespace {

// Steps are walked through forwards or backwards. Positions are multiplied by the direction, so that the same
// comparisons serve both.
constexpr int forwards = 1;
constexpr int backwards = -1;

constexpr int32_t no_entry = std::numeric_limits<int32_t>::max();
constexpr int32_t no_way = std::numeric_limits<int32_t>::min();

// Summarises the matches of a step that end at one event, by the positions at which they start. An open event
// is one at which the step may start.
struct Ways {
    int32_t earliest = no_entry; // the earliest start at an open event
    int32_t latest = no_way;     // the latest start at any event
};

// The matches of two steps together, where the first ends at this event, and the second here or earlier.
Ways both(Ways leaving, Ways inside) {
    Ways ways{no_entry, std::min(leaving.latest, inside.latest)};
    if (leaving.earliest <= inside.latest)
        ways.earliest = leaving.earliest;
    if (inside.earliest <= leaving.latest)
        ways.earliest = std::min(ways.earliest, inside.earliest);
    return ways;
}

Ways either(Ways a, Ways b) {
    return {std::min(a.earliest, b.earliest), std::max(a.latest, b.latest)};
}

void negate(Marks &marks) {
    for (uint8_t &mark : marks)
        mark ^= 1;
}

class Matcher {
public:
    Matcher(const Sequence &sequence, std::span<const Span> groups, int64_t events)
        : sequence_(sequence), groups_(groups), events_(events), everywhere_(events, 1) {}

    Marks keep_forwards(bool keeps_whole) const;
    Marks keep_before() const;
    Marks keep_unless_excluded() const;

private:
    template <int direction>
    Vector<Ways> walk(const SequenceStep &step, const Marks &open) const;
    template <int direction>
    void join(Vector<Ways> &ways, const Vector<Ways> &other) const;
    Marks exits(const Vector<Ways> &ways) const;

    Vector<int32_t> clear_ends(const SequenceGap &gap) const;
    static Span stretch_after(int64_t end, Span group, const SequenceGap &gap,
                              const Vector<int32_t> &clear_ends);
    Marks starts_after(const Marks &ends, const SequenceGap &gap, const Vector<int32_t> &clear_ends) const;
    Marks ends_before(const Marks &starts, const SequenceGap &gap, const Vector<int32_t> &clear_ends) const;

    Marks first_starts() const;
    Marks last_ends() const;

    const Sequence &sequence_;
    std::span<const Span> groups_;
    int64_t events_;
    Marks everywhere_;
};

template <int direction>
Vector<Ways> Matcher::walk(const SequenceStep &step, const Marks &open) const {
    check_interrupts();
    Vector<Ways> ways(events_);
    const auto take = [ways = ways.data(), open = open.data()](bool marked, int64_t entry, int64_t exit) {
        const auto position = static_cast<int32_t>(direction * entry);
        ways[exit] = {(static_cast<int>(marked) & open[entry]) != 0 ? position : no_entry,
                      marked ? position : no_way};
    };
    if (step.kind == SequenceStep::Kind::event) {
        for (int64_t event = 0, end = events_; event < end; ++event)
            take(step.marks[event] != 0, event, event);
    }
    for (const Span span : step.spans) {
        if (direction == forwards)
            take(step.marks[span.begin] != 0, span.begin, span.end - 1);
        else
            take(step.marks[span.begin] != 0, span.end - 1, span.begin);
    }
    for (const SequenceStep &member : step.members) {
        const Vector<Ways> other = walk<direction>(member, open);
        if (step.kind == SequenceStep::Kind::all_of && &member != &step.members.front())
            join<direction>(ways, other);
        else
            std::ranges::transform(ways, other, ways.begin(), either);
    }
    return ways;
}

template <int direction>
void Matcher::join(Vector<Ways> &ways, const Vector<Ways> &other) const {
    for (const Span group : groups_) {
        Ways so_far;
        Ways other_so_far;
        for (int64_t done = 0; done < group.size(); ++done) {
            const int64_t event = direction == forwards ? group.begin + done : group.end - 1 - done;
            so_far = either(so_far, ways[event]);
            other_so_far = either(other_so_far, other[event]);
            ways[event] = either(both(ways[event], other_so_far), both(other[event], so_far));
        }
    }
}

Marks Matcher::exits(const Vector<Ways> &ways) const {
    Marks marks(events_);
    std::ranges::transform(ways, marks.begin(), [](Ways here) { return here.earliest != no_entry; });
    return marks;
}

// For each event, one past the earliest end of an excluded step that starts later. Empty if none is excluded.
Vector<int32_t> Matcher::clear_ends(const SequenceGap &gap) const {
    if (gap.excluded.members.empty())
        return {};
    const Vector<Ways> excluded = walk<backwards>(gap.excluded, everywhere_);
    Vector<int32_t> ends(events_);
    for (const Span group : groups_) {
        auto end = static_cast<int32_t>(group.end);
        for (int64_t event = group.end - 1; event >= group.begin; --event) {
            ends[event] = end;
            if (excluded[event].latest != no_way)
                end = std::min(end, 1 - excluded[event].latest);
        }
    }
    return ends;
}

// Where a step may start if the one before it ends at `end`.
Span Matcher::stretch_after(int64_t end, Span group, const SequenceGap &gap,
                            const Vector<int32_t> &clear_ends) {
    Span stretch{end + 1, clear_ends.empty() ? group.end : clear_ends[end]};
    for (const SequenceLimit &limit : gap.limits) {
        const int64_t *beyond =
            std::upper_bound(limit.scale + stretch.begin, limit.scale + stretch.end, limit.bounds[end]);
        (limit.wants_within ? stretch.end : stretch.begin) = beyond - limit.scale;
    }
    return stretch;
}

Marks Matcher::starts_after(const Marks &ends, const SequenceGap &gap,
                            const Vector<int32_t> &clear_ends) const {
    // By where a stretch begins, the furthest that one reaches.
    Vector<int32_t> reaches(events_ + 1);
    auto group = groups_.begin();
    for (int64_t event = 0; event < events_; ++event) {
        check_interrupts_at(event);
        if (ends[event] == 0)
            continue;
        while (group != groups_.end() && group->end <= event)
            ++group;
        if (group == groups_.end() || event < group->begin)
            continue;
        const Span stretch = stretch_after(event, *group, gap, clear_ends);
        reaches[stretch.begin] = std::max(reaches[stretch.begin], static_cast<int32_t>(stretch.end));
    }
    Marks starts(events_);
    int32_t reach = 0;
    std::ranges::transform(std::span(reaches).first(events_), starts.begin(),
                           [&reach, event = 0](int32_t here) mutable {
                               reach = std::max(reach, here);
                               return event++ < reach;
                           });
    return starts;
}

Marks Matcher::ends_before(const Marks &starts, const SequenceGap &gap,
                           const Vector<int32_t> &clear_ends) const {
    Vector<int32_t> starts_before(events_ + 1);
    for (int64_t event = 0; event < events_; ++event)
        starts_before[event + 1] = starts_before[event] + starts[event];
    Marks ends(events_);
    for (const Span group : groups_) {
        for (int64_t event = group.begin; event < group.end; ++event) {
            check_interrupts_at(event);
            const Span stretch = stretch_after(event, group, gap, clear_ends);
            ends[event] = starts_before[stretch.end] > starts_before[stretch.begin];
        }
    }
    return ends;
}

// Where the first step may start.
Marks Matcher::first_starts() const {
    const SequenceGap &gap = sequence_.gaps.front();
    if (gap.excluded.members.empty())
        return everywhere_;
    Marks starts = starts_after(exits(walk<forwards>(gap.excluded, everywhere_)), gap, {});
    negate(starts);
    return starts;
}

// Where the last step may end.
Marks Matcher::last_ends() const {
    const SequenceGap &gap = sequence_.gaps.back();
    if (gap.excluded.members.empty())
        return everywhere_;
    Marks ends = ends_before(exits(walk<backwards>(gap.excluded, everywhere_)), gap, {});
    negate(ends);
    return ends;
}

Marks Matcher::keep_forwards(bool keeps_whole) const {
    Vector<Ways> ways = walk<forwards>(sequence_.steps.front(), first_starts());
    for (size_t step = 1; step < sequence_.steps.size(); ++step) {
        const SequenceGap &gap = sequence_.gaps[step];
        ways = walk<forwards>(sequence_.steps[step], starts_after(exits(ways), gap, clear_ends(gap)));
    }

    const Marks may_end = last_ends();
    Marks kept(events_);
    // Matches are usually few, so it is they that are looked for, and not each group.
    auto group = groups_.begin();
    int64_t kept_from = no_entry;
    for (int64_t event = 0; event < events_; ++event) {
        if (ways[event].earliest == no_entry || may_end[event] == 0)
            continue;
        for (; group != groups_.end() && group->end <= event; ++group)
            kept_from = no_entry;
        if (group == groups_.end() || event < group->begin)
            continue;
        const int64_t from = keeps_whole ? group->begin : ways[event].earliest;
        if (from < kept_from)
            std::fill(kept.begin() + from, kept.begin() + std::min(kept_from, group->end), 1);
        kept_from = std::min(kept_from, from);
    }
    return kept;
}

Marks Matcher::keep_before() const {
    Vector<Ways> ways = walk<backwards>(sequence_.steps.back(), last_ends());
    for (size_t step = sequence_.steps.size() - 1; step > 0; --step) {
        const SequenceGap &gap = sequence_.gaps[step];
        ways = walk<backwards>(sequence_.steps[step - 1], ends_before(exits(ways), gap, clear_ends(gap)));
    }

    const Marks may_start = first_starts();
    Marks kept(events_);
    for (const Span group : groups_) {
        int64_t end = group.begin;
        for (int64_t event = group.begin; event < group.end; ++event) {
            if (ways[event].earliest != no_entry && may_start[event] != 0)
                end = std::max<int64_t>(end, 1 - ways[event].earliest);
        }
        std::fill(kept.begin() + group.begin, kept.begin() + end, 1);
    }
    return kept;
}

Marks Matcher::keep_unless_excluded() const {
    const Marks excluded = exits(walk<forwards>(sequence_.gaps.front().excluded, everywhere_));
    Marks kept(events_);
    for (const Span group : groups_) {
        const bool is_clear =
            std::count(excluded.begin() + group.begin, excluded.begin() + group.end, 1) == 0;
        std::fill(kept.begin() + group.begin, kept.begin() + group.end, is_clear);
    }
    return kept;
}

} // namespace

Marks match_sequence(const Sequence &sequence, KeptEvents keep, std::span<const Span> groups,
                     int64_t events) {
    const Matcher matcher(sequence, groups, events);
    if (sequence.steps.empty())
        return matcher.keep_unless_excluded();
    return keep == KeptEvents::before ? matcher.keep_before()
                                      : matcher.keep_forwards(keep == KeptEvents::whole);
}

} // namespace feature_ext::kernels
