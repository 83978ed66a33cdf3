// Groups the calls of a query with ticks by their Ordering, and finds their frames for each chunk of points.
#pragma once

#include "nodes/window/evaluate/ordering.h"
#include "nodes/window/output/chunk_source.h"
#include "nodes/window/ticks/merged_rows.h"

namespace feature_ext::window {

using ChunkFrames = std::array<kernels::Frame, chunk_rows>;

// The aggregates of one Ordering. Their frames hold only events.
class CallsOverEvents {
public:
    explicit CallsOverEvents(Ordering *ordering) : ordering_(ordering) {}

    Ordering &ordering() const { return *ordering_; }
    ChunkSource::Call add_call(const WindowFunc *call, const WindowClause *window, int column);

    void begin(const Batch &sorted);
    // Computes the frames for a chunk. If `has_events`, the points may be events as well as ticks.
    void find_frames(const TimelinePoints &points, bool has_events);

private:
    struct Gathered {
        Frames *source;
        ChunkFrames frames{};
        kernels::Span latest{};
    };

    Ordering *ordering_;
    Vector<Gathered *> gathered_;
};

// The other window functions of one Ordering. They see ticks as rows, through MergedRows.
class CallsOverMergedRows {
public:
    CallsOverMergedRows(Ordering *ordering, const MergedRows &rows) : ordering_(ordering), rows_(rows) {}

    Ordering &ordering() const { return *ordering_; }
    // Adds a call, and returns it for the OutputBuilder to evaluate. The exception is a call that needs every
    // row: find_frames() evaluates that one, into a column of `chunk`.
    std::optional<ChunkSource::Call> add_call(const WindowFunc *call, const WindowClause *window, int column,
                                              Batch &chunk);

    void find_frames(const TimelinePoints &points);

private:
    // How the start of a frame must be corrected for the ticks among its rows.
    enum class Start { as_written, counted_in_events, after_tick };

    struct Gathered {
        Frames *source;
        Start start;
        ChunkFrames frames{};
    };

    struct EveryRow {
        Ordering::Call call;
        ColumnArrays by_merged_row{CurrentMemoryContext, chunk_rows};
        ColumnArrays by_chunk_row{CurrentMemoryContext, chunk_rows};
    };

    void move_to(int64 row);

    Ordering *ordering_;
    const MergedRows &rows_;
    Vector<Gathered *> gathered_;
    Vector<EveryRow> every_row_;
};

} // namespace feature_ext::window
