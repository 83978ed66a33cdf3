// EMIT, as a query or a stored view holds it. The level that has the windows also has the call
//
//     feature_ext.emit('[EVENTS] [SNAPSHOT] [SINCE] [UNTIL] [boundary]', since, until) OVER timeline
//
// FeatureWindow then leaves out the rows that have no time or a later one than `until`, and adds the ticks.
// The call gives the horizon, or NULL on a row that is not to be returned; the level above tests that, which
// also keeps the planner from dropping the call.
//
// To the planner, a tick is its entity's latest event once more, so all that it infers of columns stays true.
// Only feature_ext.tick_time(NULL::time) tells the two apart. Both markers fail if they are ever called.
#pragma once

#include "nodes/window/marked_frame.h"
#include "nodes/window/timeline/boundary.h"
#include "pg/nodes.h"

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext::window {

struct EmitClause {
    WindowFunc *call;
    const char *text;
    bool has_events = false;
    bool is_snapshot = false;
    Expr *since = nullptr; // for a snapshot, CHANGED SINCE
    Expr *until = nullptr;
    std::optional<Boundary> boundary = std::nullopt;

    bool has_ticks() const { return is_snapshot || boundary.has_value(); }

    // Returns the first EMIT marker in the expressions, if any.
    static std::optional<EmitClause> find(const void *expressions);

    WindowClause *window_among(const List *windows) const;
    // Raises an error unless the windows that `targets` use make one timeline, and have a meaning on ticks.
    void check(const List *windows, List *targets) const;
};

// Whether the window's calls are labels, which are not known until its frame's end has passed.
inline bool makes_labels(const WindowClause *window) {
    constexpr int ends_later = FRAMEOPTION_RANGE | FRAMEOPTION_END_OFFSET_FOLLOWING;
    return (window->frameOptions & ends_later) == ends_later;
}

} // namespace feature_ext::window
