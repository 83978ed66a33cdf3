#include "nodes/window/ticks/call_groups.h"

#include "nodes/window/timeline/emit_clause.h"

namespace feature_ext::window {
namespace {

using kernels::Frame;
using kernels::Span;

bool is_ahead_of(const RowWalker &chunk, int64 row) {
    return row >= chunk.first_row() + chunk.rows();
}

} // namespace

ChunkSource::Call CallsOverEvents::add_call(const WindowFunc *call, const WindowClause *window, int column) {
    ordering_->add_call(call, window, column);
    const Ordering::Call &added = ordering_->calls().back();
    const auto found = std::ranges::find(gathered_, added.frames, &Gathered::source);
    const Gathered *gathered =
        found != gathered_.end() ? *found : gathered_.emplace_back(make<Gathered>(Gathered{added.frames}));
    return {column, added.evaluator, gathered->frames.data()};
}

void CallsOverEvents::begin(const Batch &sorted) {
    ordering_->begin_sorted(sorted);
    for (Gathered *gathered : gathered_)
        gathered->latest = {0, 0};
}

void CallsOverEvents::find_frames(const TimelinePoints &points, bool has_events) {
    for (Gathered *gathered : gathered_)
        gathered->source->compute_at_ticks(points.ticks(), gathered->frames.data());
    for (int chunk_row = 0; has_events && chunk_row < points.count; ++chunk_row) {
        const int64 event = points.latest_events[chunk_row];
        while (points.are_events[chunk_row] && is_ahead_of(ordering_->chunk(), event))
            ordering_->next_chunk();
        for (Gathered *gathered : gathered_) {
            Frame &frame = gathered->frames[chunk_row];
            if (points.are_events[chunk_row])
                frame = gathered->source->frames()[event - ordering_->chunk().first_row()];
            // Keep the bounds from moving backwards. When the clocks change, a day before a later time can be
            // earlier.
            const Span latest = gathered->latest;
            gathered->latest =
                frame.rows = {std::max(frame.rows.begin, latest.begin), std::max(frame.rows.end, latest.end)};
        }
    }
}

std::optional<ChunkSource::Call>
CallsOverMergedRows::add_call(const WindowFunc *call, const WindowClause *window, int column, Batch &chunk) {
    ordering_->add_call(call, window, column);
    const Ordering::Call &added = ordering_->calls().back();
    if (added.evaluator->needs_every_row()) {
        chunk.columns[column] = every_row_.emplace_back(EveryRow{added}).by_chunk_row.column();
        return std::nullopt;
    }

    constexpr int counts_back = FRAMEOPTION_ROWS | FRAMEOPTION_START_OFFSET_PRECEDING;
    Start start = Start::as_written;
    if (reads_its_frame(call) && makes_labels(window))
        start = Start::after_tick;
    else if (reads_its_frame(call) && (window->frameOptions & counts_back) == counts_back &&
             marker_text(window) == nullptr)
        start = Start::counted_in_events;
    const auto found = std::ranges::find_if(gathered_, [&](const Gathered *other) {
        return other->source == added.frames && other->start == start;
    });
    const Gathered *gathered = found != gathered_.end()
                                   ? *found
                                   : gathered_.emplace_back(make<Gathered>(Gathered{added.frames, start}));
    return ChunkSource::Call{column, added.evaluator, gathered->frames.data()};
}

void CallsOverMergedRows::move_to(int64 row) {
    while (is_ahead_of(ordering_->chunk(), row) && ordering_->next_chunk()) {
        for (const EveryRow &every : every_row_)
            every.call.evaluator->evaluate(every.call.frames->frames(), first_rows(ordering_->chunk().rows()),
                                           every.by_merged_row.values, every.by_merged_row.nulls);
    }
}

void CallsOverMergedRows::find_frames(const TimelinePoints &points) {
    for (int chunk_row = 0; chunk_row < points.count; ++chunk_row) {
        const int64 row = rows_.row_of_point(points, chunk_row);
        move_to(row);
        const int64 at = row - ordering_->chunk().first_row();
        for (const EveryRow &every : every_row_)
            every.by_chunk_row.set(chunk_row, every.by_merged_row.column()[at]);
        for (Gathered *gathered : gathered_) {
            Span &rows = (gathered->frames[chunk_row] = gathered->source->frames()[at]).rows;
            if (gathered->start == Start::counted_in_events)
                rows.begin = rows_.row_of_event(points.latest_events[chunk_row] - (row - rows.begin));
            else if (gathered->start == Start::after_tick && !points.are_events[chunk_row])
                rows.begin = std::max(rows.begin, row + 1);
        }
    }
}

} // namespace feature_ext::window
