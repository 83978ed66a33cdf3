// Implements EMIT's CHANGED SINCE: decides whether an entity's results may differ from those at an earlier
// time. They may if an event has come since, if an event has left a frame of time, or if a calendar frame has
// moved on.
#pragma once

#include "nodes/window/ticks/events.h"

namespace feature_ext::window {

class ChangedSince {
public:
    // `windows` are all of the query's, so that the answer does not depend on which columns are used.
    ChangedSince(const List *windows, const TimelineEvents &events, const ValueType &time, PlanState *node);

    // Call this once the events are read. The offsets' values go into the current memory context.
    void start(ExprContext *context);
    // Whether the results may have changed for an entity whose latest event is at this time.
    bool may_have_changed(int64 latest_event) const;

private:
    // An offset of a RANGE frame.
    struct RangeOffset {
        ExprState *state;
        FmgrInfo *in_range;
        NullableDatum offset = null_datum;
    };

    void add_range_offset(Node *offset, Oid in_range_function, PlanState *node);

    const TimelineEvents &events_;
    Vector<kernels::Calendar *> calendars_;
    Vector<RangeOffset> range_offsets_;
    int64 longest_duration_ = 0; // among OpenMLDB's frames, in the time's own unit
    bool all_have_changed_ = false;
};

} // namespace feature_ext::window
