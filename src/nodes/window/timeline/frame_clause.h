// ROWS SINCE and ROWS SLIDING, as the frame marker (marked_frame.h) spells them:
//
//     ORDER BY time [, ties...]            ROWS feature_ext.frame('SLIDING 7 DAILY') PRECEDING
//     ORDER BY time [, ties...], condition ROWS feature_ext.frame('SLIDING 1 CONDITION') PRECEDING
//
// SINCE is SLIDING 1. The condition is a key only so that the planner computes it; it sorts nothing.
//
// A training set orders by `is_request, time` and writes SLIDING 7 EVENTS DAILY or SLIDING 7 INSTANTS DAILY.
// A request then sees the other rows up to its time, and no other request.
#pragma once

#include "nodes/window/marked_frame.h"
#include "nodes/window/timeline/boundary.h"
#include "pg/nodes.h"

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext::window {

struct TimelineFrame {
    enum class Requests { none, events, instants };

    // How many periods of the calendar, or runs between conditions, the frame spans.
    int32 windows;
    std::optional<Boundary> boundary; // not set for a frame with a condition
    Requests requests = Requests::none;

    // Which of the window's ORDER BY keys is the time.
    int time_key() const { return requests == Requests::none ? 0 : 1; }

    bool operator==(const TimelineFrame &) const = default;

    // Whether a marker's text is meant as a TimelineFrame, whether or not it is valid.
    static bool is_spelled_by(std::string_view text) { return spells_timeline_frame(text); }
    static std::optional<TimelineFrame> of(const WindowClause *window);

    // Raises an error unless the window's order, and the calls of `targets` that use it, suit the frame.
    void check(const WindowClause *window, List *targets) const;
};

// The window's ORDER BY, less any condition.
List *sorting_clauses(const WindowClause *window);

} // namespace feature_ext::window
