// A point is an output row of EMIT: an event or a tick. Points are worked out a chunk at a time, and are
// never stored.
#pragma once

#include "kernels/calendar.h"
#include "nodes/window/evaluate/frames.h"

namespace feature_ext::window {

// Numbers the instants that get ticks. All entities share them, each from its first event on.
class TickTimes {
public:
    // With no calendar, the only tick is at the horizon.
    explicit TickTimes(kernels::Calendar *calendar) : calendar_(calendar) {}

    void set_horizon(int64 horizon) {
        horizon_ = horizon;
        end_ = calendar_ != nullptr ? calendar_->number_of(horizon + 1) : 1;
    }

    int64 end() const { return end_; }
    // Returns the number of the first tick at or after the time, or end().
    int64 number_of(int64 time) const {
        return calendar_ != nullptr ? std::min(calendar_->number_of(time), end_) : 0;
    }
    int64 time_of(int64 number) const { return calendar_ != nullptr ? calendar_->time_of(number) : horizon_; }

private:
    kernels::Calendar *calendar_;
    int64 horizon_ = 0;
    int64 end_ = 0;
};

// The points of one chunk of output. All arrays but all_ticks are indexed by the row of the chunk.
struct TimelinePoints {
    Ticks ticks() const { return std::span(all_ticks).first(tick_count); }

    int count = 0;
    // The latest event at or before each point, as a row of the sorted batch.
    std::array<int64, chunk_rows> latest_events{};
    std::array<int64, chunk_rows> next_ticks{}; // the number of the first tick after each point
    std::array<Datum, chunk_rows> tick_times{};
    std::array<bool, chunk_rows> are_events{};

    int tick_count = 0;
    std::array<Tick, chunk_rows> all_ticks{};
};

} // namespace feature_ext::window
