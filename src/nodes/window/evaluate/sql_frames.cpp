#include "nodes/window/evaluate/sql_frames.h"

#include "pg/expressions.h"

extern "C" {
#include <utils/datum.h>
}

namespace feature_ext::window {
namespace {

using kernels::Frame;
using kernels::Span;

// An offset that is larger than any partition, yet safe to add to a row number.
constexpr int64 endless_offset = PG_INT64_MAX / 4;

int meaning_of(int options) {
    return options & ~(FRAMEOPTION_NONDEFAULT | FRAMEOPTION_BETWEEN);
}

template <bool is_end>
int64 side(Span span) {
    return is_end ? span.end : span.begin;
}

// An end that comes before the start leaves the frame empty.
template <bool is_end>
void set_bound(Frame &frame, int64 position) {
    if constexpr (is_end)
        frame.rows.end = std::max(position, frame.rows.begin);
    else
        frame.rows.begin = position;
}

} // namespace

SqlFrames::SqlFrames(const WindowClause *window, int options, RowWalker &walker, PlanState *node)
    : options_(meaning_of(options)), walker_(walker), start_(make_bound(window, false, node)),
      end_(make_bound(window, true, node)) {
    if ((options & (FRAMEOPTION_EXCLUDE_GROUP | FRAMEOPTION_EXCLUDE_TIES)) != 0)
        walker.need_peers();
}

SqlFrames::Bound SqlFrames::make_bound(const WindowClause *window, bool is_end, PlanState *node) {
    const auto has = [this](int flags) { return (options_ & flags) != 0; };
    Bound bound;
    bound.is_end = is_end;
    if (has(is_end ? FRAMEOPTION_END_CURRENT_ROW : FRAMEOPTION_START_CURRENT_ROW)) {
        bound.kind = has(FRAMEOPTION_ROWS) ? Bound::Kind::rows : Bound::Kind::peers;
    } else if (has(is_end ? FRAMEOPTION_END_OFFSET : FRAMEOPTION_START_OFFSET)) {
        bound.kind = has(FRAMEOPTION_ROWS)    ? Bound::Kind::rows
                     : has(FRAMEOPTION_RANGE) ? Bound::Kind::range
                                              : Bound::Kind::groups;
        bound.preceding = has(is_end ? FRAMEOPTION_END_OFFSET_PRECEDING : FRAMEOPTION_START_OFFSET_PRECEDING);
        bound.offset_expression = as_expression(is_end ? window->endOffset : window->startOffset);
        bound.offset_state = ExecInitExpr(bound.offset_expression, node);
    }
    if (bound.kind == Bound::Kind::range) {
        bound.range = make<RangeBound>(walker_.order_keys().front(),
                                       is_end ? window->endInRangeFunc : window->startInRangeFunc,
                                       window->inRangeColl, is_end, bound.preceding);
    }
    if (bound.kind == Bound::Kind::peers || bound.kind == Bound::Kind::groups)
        walker_.need_peers();
    return bound;
}

bool SqlFrames::serves(const WindowClause *window, int options) const {
    const auto same_offset = [](const Bound &bound, const Node *offset) {
        return bound.offset_expression == nullptr || equal(bound.offset_expression, offset);
    };
    return meaning_of(options) == options_ && same_offset(start_, window->startOffset) &&
           same_offset(end_, window->endOffset);
}

void SqlFrames::evaluate_offsets(ExprContext *context) {
    for (Bound *bound : {&start_, &end_}) {
        if (bound->offset_state == nullptr)
            continue;
        const char *which = bound->is_end ? "ending" : "starting";
        const NullableDatum offset = evaluate(bound->offset_state, context);
        if (offset.isnull)
            ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                    errmsg("frame %s offset must not be null", which));
        if (bound->range != nullptr) {
            const ValueType type = ValueType::of(exprType(as_node(bound->offset_expression)));
            bound->range->set_offset(datumCopy(offset.value, type.by_value, type.length));
            continue;
        }
        if (DatumGetInt64(offset.value) < 0)
            ereport(ERROR, errcode(ERRCODE_INVALID_PRECEDING_OR_FOLLOWING_SIZE),
                    errmsg("frame %s offset must not be negative", which));
        bound->offset = std::min(DatumGetInt64(offset.value), endless_offset) * (bound->preceding ? -1 : 1);
    }
}

void SqlFrames::compute() {
    const int rows = walker_.rows();
    const int64 first_row = walker_.first_row();
    const Span *partitions = walker_.partitions();
    // Each bound starts as a distance from the row, and most need nothing more.
    const int64 start_offset = start_.kind == Bound::Kind::rows ? start_.offset : -endless_offset;
    const int64 end_offset = end_.kind == Bound::Kind::rows ? end_.offset + 1 : endless_offset;
    for (int at = 0; at < rows; ++at) {
        Frame &frame = frames_[at];
        const int64 row = frame.row = first_row + at;
        const Span partition = frame.partition = partitions[at];
        const int64 begin = std::min(std::max(row + start_offset, partition.begin), partition.end);
        frame.rows = {begin, std::min(std::max(row + end_offset, begin), partition.end)};
    }
    compute_bound<false>(start_);
    compute_bound<true>(end_);

    for (int at = 0; (options_ & FRAMEOPTION_EXCLUSION) != 0 && at < rows; ++at) {
        Frame &frame = frames_[at];
        const bool only_row = (options_ & FRAMEOPTION_EXCLUDE_CURRENT_ROW) != 0;
        frame.gap = only_row ? Span{frame.row, frame.row + 1} : walker_.peers()[at];
        frame.gap_keeps_row = (options_ & FRAMEOPTION_EXCLUDE_TIES) != 0;
    }
}

template <bool is_end>
void SqlFrames::compute_bound(Bound &bound) {
    const std::span<Frame> frames(frames_.data(), walker_.rows());
    switch (bound.kind) {
    case Bound::Kind::unbounded:
    case Bound::Kind::rows:
        return;
    case Bound::Kind::peers:
        for (const Span *peers = walker_.peers(); Frame & frame : frames)
            set_bound<is_end>(frame, side<is_end>(*peers++));
        return;
    case Bound::Kind::range:
        return compute_range_bound<is_end>(bound);
    case Bound::Kind::groups:
        return compute_groups_bound<is_end>(bound);
    }
}

Span SqlFrames::rows_with_keys(const Column &keys, Span partition) const {
    Span rows = partition;
    const bool nulls_first = walker_.order_keys().front().nulls_first();
    while (!rows.empty() && keys[nulls_first ? rows.begin : rows.end - 1].isnull) {
        CHECK_FOR_INTERRUPTS();
        nulls_first ? ++rows.begin : --rows.end;
    }
    return rows;
}

template <bool is_end>
void SqlFrames::compute_range_bound(Bound &bound) {
    const Column keys = walker_.batch().columns[walker_.order_keys().front().column()];
    const RangeBound range = *bound.range;
    Span with_keys = bound.with_keys;
    int64 position = bound.position;
    for (Frame &frame : std::span(frames_.data(), walker_.rows())) {
        if (frame.row == frame.partition.begin) {
            with_keys = rows_with_keys(keys, frame.partition);
            position = with_keys.begin;
        }
        // A NULL key is in range of the other NULLs, and of nothing else.
        if (frame.row < with_keys.begin) {
            set_bound<is_end>(frame, side<is_end>({frame.partition.begin, with_keys.begin}));
        } else if (frame.row >= with_keys.end) {
            set_bound<is_end>(frame, side<is_end>({with_keys.end, frame.partition.end}));
        } else {
            position = range.advance(keys, frame.row, position, with_keys.end);
            set_bound<is_end>(frame, position);
        }
    }
    bound.with_keys = with_keys;
    bound.position = position;
}

template <bool is_end>
void SqlFrames::compute_groups_bound(Bound &bound) {
    // A frame ends where the group after its last one starts.
    const int64 wanted_ahead = bound.offset + (is_end ? 1 : 0);
    for (const Span *peers = walker_.peers(); Frame & frame : std::span(frames_.data(), walker_.rows())) {
        if (frame.row == frame.partition.begin) {
            bound.position = frame.row;
            bound.groups_ahead = 0;
        } else if (frame.row == peers->begin) {
            --bound.groups_ahead;
        }
        for (; bound.groups_ahead < wanted_ahead && bound.position < frame.partition.end;
             ++bound.groups_ahead) {
            CHECK_FOR_INTERRUPTS();
            bound.position = walker_.end_of_peers(bound.position, frame.partition.end);
        }
        set_bound<is_end>(frame, bound.position);
        ++peers;
    }
}

int64 SqlFrames::bound_at_tick(Bound &bound, const Tick &tick) const {
    if (bound.kind == Bound::Kind::unbounded)
        return bound.is_end ? tick.partition.end : tick.partition.begin;
    if (bound.offset_expression == nullptr)
        return tick.events_end;
    if (bound.range == nullptr)
        return std::max(tick.events_end - 1 + bound.offset, tick.partition.begin);
    const Column &times = walker_.batch().columns[walker_.order_keys().front().column()];
    const int64 from = tick.is_first ? tick.partition.begin : bound.tick_position;
    return bound.tick_position =
               bound.range->advance_from(Int64GetDatum(tick.time), times, from, tick.partition.end);
}

void SqlFrames::compute_at_ticks(Ticks ticks, Frame *frames) {
    const bool looks_ahead = (options_ & FRAMEOPTION_END_OFFSET_FOLLOWING) != 0;
    for (const Tick &tick : ticks) {
        // No event may feed both a feature and its label.
        const int64 begin = std::max(bound_at_tick(start_, tick), looks_ahead ? tick.events_end : 0);
        const int64 end = std::max(bound_at_tick(end_, tick), begin);
        frames[tick.chunk_row] = {tick.events_end - 1, tick.partition, {begin, end}, {}, false};
    }
}

} // namespace feature_ext::window
