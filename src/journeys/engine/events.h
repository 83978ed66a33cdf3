// The events of one batch. A batch holds all events of some people, each person's in order. An event is known
// by its index in the batch.
#pragma once

#include "engine/vector/batch.h"
#include "journeys/engine/values.h"
#include "journeys/verbs.h"
#include "kernels/sequence.h"

namespace feature_ext::journeys {

using kernels::Marks;
using kernels::Span;

template <typename T>
std::span<T> part_of(std::span<T> all, Span part) {
    return all.subspan(part.begin, part.size());
}

// Tells whether a value is new to a group. All of one group must be asked about before the next.
class SeenInGroup {
public:
    bool is_first(ValueId id, Span group) {
        return std::exchange(seen_until_.find_or_add(id).value, group.end) != group.end;
    }

private:
    kernels::KeyMap<WordKeys, int64> seen_until_{word_keys};
};

// People and sessions as spans of events, none of them empty.
struct Groups {
    // The sessions or the people. The scope must not be that of an event.
    std::span<const Span> of(GroupScope scope) const {
        Assert(scope != GroupScope::event);
        return scope == GroupScope::session ? sessions : people;
    }

    template <typename Visit>
    void for_each(GroupScope scope, const Visit &visit) const {
        if (scope != GroupScope::event) {
            std::ranges::for_each(of(scope), visit);
            return;
        }
        for_each_event([&](int64 event) { visit(Span{event, event + 1}); });
    }

    template <typename Visit>
    void for_each_event(const Visit &visit) const {
        for (const Span person : people) {
            for (int64 event = person.begin; event < person.end; ++event) {
                kernels::check_interrupts_at(event);
                visit(event);
            }
        }
    }

    Vector<Span> people;
    Vector<Span> sessions; // empty unless something needs them
};

// A level of nesting: the events themselves, or the elements of one array that they hold, directly or in
// another array. `chosen` is a cursor on one element, so that values at different levels can be read
// together.
struct NestingLevel {
    static constexpr int64 unchosen = -1;

    // The elements within one event.
    Span in_event(int64 event) const {
        if (parent == nullptr)
            return {event, event + 1};
        const Span parents = parent->in_event(event);
        return parents.empty() ? Span{} : Span{within[parents.begin].begin, within[parents.end - 1].end};
    }

    // Chooses in turn each element that lies within those chosen so far, along with the elements that it lies
    // in. The event must be chosen. Returns false if there was none.
    template <typename Visit>
    bool for_each_choice(const Visit &visit) {
        return choose_each(
            &visit, [](const void *self, int64 element) { (*static_cast<const Visit *>(self))(element); });
    }

    NestingLevel *parent = nullptr;
    Vector<Span> within; // by the parent's element
    int64 size = 0;
    int64 chosen = unchosen;

private:
    bool choose_each(const void *self, void (*visit)(const void *, int64));
};

// A value for each element of a level.
struct ValueColumn {
    std::span<const ValueId> in_event(int64 event) const {
        return part_of(std::span(ids), level->in_event(event));
    }

    NestingLevel *level;
    Vector<ValueId> ids = {};
};

// One argument of the window function.
struct TaskInput {
    engine::Column column;
    ValueType type;
};

class Events {
public:
    // Reads the times, and finds the people. Rows with no person, or no finite time, are in no group.
    void read(const engine::Batch &batch, const TaskInput &person, const TaskInput &time);
    // Finds the sessions. `starts` is empty, or marks the events that open a session whatever the gap.
    void cut_sessions(int64 timeout, const Marks &starts);

    int64 size() const { return level.size; }

    NestingLevel level;
    Groups groups;
    Vector<int64> times;
    Vector<int64> session_numbers; // from 1 for each person
};

} // namespace feature_ext::journeys
