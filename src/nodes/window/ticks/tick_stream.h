// The output of a query whose EMIT makes ticks: each entity's ticks, and its events if they are wanted, in
// order of time. One sort serves all windows.
#pragma once

#include "nodes/window/ticks/call_groups.h"
#include "nodes/window/ticks/changed_since.h"

namespace feature_ext::window {

class TickStream final : public ChunkSource {
public:
    TickStream(const NodeSpec &spec, Types types, const TimelineEvents &events, ScanState *node);

    // Returns the ordering that sorts the events, and those of the aggregates.
    Vector<Ordering *> orderings_of_events();
    // Call this once the events are read. What it computes goes into the current memory context.
    void start(ExprContext *context);

    std::span<const Call> calls() const override { return calls_; }
    void carry(int column) override;
    void begin(Batch &batch) override;
    Chunk next() override;
    void load(int column) override;

private:
    class AtLatestEvent;

    // The current entity, and its next event and tick.
    struct Progress {
        kernels::Span entity{0, 0};
        int64 next_event = 0;
        int64 next_tick = 0;
        bool has_ticked = false;
    };

    void add_call(const WindowFunc *call, const WindowClause *written, int column);
    WindowClause *in_shared_order(const WindowClause *window) const;
    bool is_done_with_entity() const;
    bool next_entity();
    void add_points();

    const TimelineEvents &events_;
    Types types_;
    ScanState *node_;
    int tick_column_;
    TimeReader read_time_;
    TickTimes ticks_;
    ChangedSince *changed_since_ = nullptr;

    const WindowClause *longest_order_;
    Ordering sorter_;
    Vector<CallsOverEvents> event_groups_;
    Vector<CallsOverMergedRows> merged_groups_;
    MergedRows merged_;
    Vector<Call> calls_;

    const Batch *sorted_ = nullptr;
    const int64 *batch_entity_end_ = nullptr;
    int64 first_shown_tick_ = PG_INT64_MIN;
    Progress progress_;

    TimelinePoints points_;
    Vector<AtLatestEvent *> carried_; // by column; null unless it is a carried column of the input
    ColumnArrays horizons_{CurrentMemoryContext, chunk_rows};
    Batch chunk_;
};

} // namespace feature_ext::window
