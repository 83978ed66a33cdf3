#include "nodes/window/ticks/lanes.h"

#include "nodes/window/timeline/emit_clause.h"

namespace feature_ext::window {
namespace {

using kernels::Frame;
using kernels::Span;

bool is_ahead_of(const RowWalker &chunk, int64 row) {
    return row >= chunk.first_row() + chunk.rows();
}

} // namespace

Chunks::Call EventLane::add_call(const WindowFunc *call, const WindowClause *window, int column) {
    ordering_->add_call(call, window, column);
    const Ordering::Call &added = ordering_->calls().back();
    const auto found = std::ranges::find(gathered_, added.frames, &Gathered::source);
    const Gathered *gathered =
        found != gathered_.end() ? *found : gathered_.emplace_back(make<Gathered>(Gathered{added.frames}));
    return {column, added.evaluator, gathered->frames.data()};
}

void EventLane::begin(const Batch &sorted) {
    ordering_->begin_sorted(sorted);
    for (Gathered *gathered : gathered_)
        gathered->latest = {0, 0};
}

void EventLane::find_frames(const Points &points, bool mixes) {
    for (Gathered *gathered : gathered_)
        gathered->source->compute_at_ticks(points.ticks(), gathered->frames.data());
    for (int place = 0; mixes && place < points.count; ++place) {
        const int64 event = points.latest_events[place];
        while (points.are_events[place] && is_ahead_of(ordering_->chunk(), event))
            ordering_->next_chunk();
        for (Gathered *gathered : gathered_) {
            Frame &frame = gathered->frames[place];
            if (points.are_events[place])
                frame = gathered->source->frames()[event - ordering_->chunk().first_row()];
            // Keep the bounds from moving backwards. When the clocks change, a day before a later time can be
            // earlier.
            const Span latest = gathered->latest;
            gathered->latest =
                frame.rows = {std::max(frame.rows.begin, latest.begin), std::max(frame.rows.end, latest.end)};
        }
    }
}

std::optional<Chunks::Call> MergedLane::add_call(const WindowFunc *call, const WindowClause *window,
                                                 int column, Batch &chunk) {
    ordering_->add_call(call, window, column);
    const Ordering::Call &added = ordering_->calls().back();
    if (added.evaluator->needs_every_row()) {
        chunk.columns[column] = every_row_.emplace_back(EveryRow{added}).by_place.column();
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
    return Chunks::Call{column, added.evaluator, gathered->frames.data()};
}

void MergedLane::move_to(int64 row) {
    while (is_ahead_of(ordering_->chunk(), row) && ordering_->next_chunk()) {
        for (const EveryRow &every : every_row_)
            every.call.evaluator->evaluate(every.call.frames->frames(), first_rows(ordering_->chunk().rows()),
                                           every.by_row.values, every.by_row.nulls);
    }
}

void MergedLane::find_frames(const Points &points) {
    for (int place = 0; place < points.count; ++place) {
        const int64 row = rows_.row_of_point(points, place);
        move_to(row);
        const int64 at = row - ordering_->chunk().first_row();
        for (const EveryRow &every : every_row_)
            every.by_place.set(place, every.by_row.column()[at]);
        for (Gathered *gathered : gathered_) {
            Span &rows = (gathered->frames[place] = gathered->source->frames()[at]).rows;
            if (gathered->start == Start::counted_in_events)
                rows.begin = rows_.row_of_event(points.latest_events[place] - (row - rows.begin));
            else if (gathered->start == Start::after_tick && !points.are_events[place])
                rows.begin = std::max(rows.begin, row + 1);
        }
    }
}

} // namespace feature_ext::window
