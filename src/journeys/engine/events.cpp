#include "journeys/engine/events.h"

#include "kernels/sessions.h"

extern "C" {
#include <access/detoast.h>
#include <datatype/timestamp.h>
}

namespace feature_ext::journeys {
namespace {

constexpr int64 most_events = 1'000'000'000;

bool names_person(const TaskInput &person, int64 row) {
    const NullableDatum id = person.column[row];
    return !id.isnull && (person.type.length != -1 || toast_raw_datum_size(id.value) > VARHDRSZ);
}

} // namespace

bool NestingLevel::choose_each(const void *self, void (*visit)(const void *, int64)) {
    if (chosen != unchosen) {
        visit(self, chosen);
        return true;
    }
    check_stack_depth();
    bool found = false;
    parent->for_each_choice([&](int64 outer) {
        for (int64 element = within[outer].begin; element < within[outer].end; ++element) {
            CHECK_FOR_INTERRUPTS();
            found = true;
            visit(self, chosen = element);
        }
        chosen = unchosen;
    });
    return found;
}

void Events::read(const engine::Batch &batch, const TaskInput &person, const TaskInput &time) {
    if (batch.rows > most_events)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("a person has more than a billion events"));
    level.size = batch.rows;
    times.resize(batch.rows);
    engine::for_each_row(batch.rows, [column = time.column, times = times.data()](int64 row) {
        const NullableDatum value = column[row];
        times[row] = value.isnull ? DT_NOEND : DatumGetInt64(value.value);
    });

    groups.people.clear();
    for (int64 begin = 0; const int64 end : batch.entity_ends) {
        Span events{std::exchange(begin, end), end};
        if (!std::is_sorted(times.begin() + events.begin, times.begin() + events.end))
            ereport(ERROR, errcode(ERRCODE_WINDOWING_ERROR),
                    errmsg("the window of a journey must be ordered by its time"));
        const bool is_named = names_person(person, events.begin);
        while (!events.empty() && times[events.begin] == DT_NOBEGIN)
            times[events.begin++] = 0;
        while (!events.empty() && times[events.end - 1] == DT_NOEND)
            times[--events.end] = 0;
        if (is_named && !events.empty())
            groups.people.push_back(events);
    }
}

void Events::cut_sessions(int64 timeout, const Marks &starts) {
    session_numbers.resize(size());
    // Each event writes a session, and only a first event keeps it: a branch would be hard to predict.
    groups.sessions.resize(size() + 1);
    Span *next = groups.sessions.data();
    for (const Span person : groups.people) {
        kernels::Sessionizer sessionizer;
        Span *const first = next;
        for (int64 event = person.begin; event < person.end; ++event) {
            sessionizer.add({times[event], timeout, !starts.empty() && starts[event] != 0});
            session_numbers[event] = sessionizer.place().number;
            next->begin = event;
            next += static_cast<int>(sessionizer.place().depth == 1);
        }
        next->begin = person.end;
        for (Span *session = first; session < next; ++session)
            session->end = session[1].begin;
    }
    groups.sessions.resize(next - groups.sessions.data());
}

} // namespace feature_ext::journeys
