// One entity's events and ticks as the rows of one batch, for the functions that see a tick as a row. There
// may be billions, so each value is looked up when it is read. A tick repeats its latest event, except in the
// time.
#pragma once

#include "engine/vector/paged_column.h"
#include "nodes/window/engine_names.h"
#include "nodes/window/ticks/points.h"
#include "nodes/window/timeline/boundary.h"

namespace feature_ext::window {

class MergedRows {
public:
    // The columns before `tick_column` are the input's.
    MergedRows(const TickTimes &ticks, int time_column, const ValueType &time_type, int tick_column);

    // The batch lasts until the next call.
    const Batch &merge(const Batch &events, kernels::Span entity);

    int64 row_of_point(const TimelinePoints &points, int chunk_row) const {
        return points.latest_events[chunk_row] - entity_.begin + points.next_ticks[chunk_row] - first_tick_;
    }
    // Returns the merged row of an event. An event before the entity's first counts as the first.
    int64 row_of_event(int64 event) const;

private:
    class MergedColumn;

    // An event, and the rows of it and of the ticks that follow it.
    struct EventRows {
        int64 event = 0;
        kernels::Span rows{};
    };

    NullableDatum read(int column, int64 row);
    EventRows run_holding(int64 row);
    EventRows search(int64 row, int64 from_event) const;

    const TickTimes &ticks_;
    int time_column_;
    int tick_column_;
    TimeReader read_time_;

    const Batch *events_ = nullptr;
    kernels::Span entity_{};
    int64 first_tick_ = 0;
    // A cache, with the most recent entry first. Functions read at a few positions that each move forwards.
    std::array<EventRows, 8> recent_{};

    Batch batch_;
    TempFile no_pages_;
};

} // namespace feature_ext::window
