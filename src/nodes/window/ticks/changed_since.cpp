#include "nodes/window/ticks/changed_since.h"

#include "nodes/window/marked_frame.h"
#include "nodes/window/timeline/frame_clause.h"
#include "pg/expressions.h"

extern "C" {
#include <utils/datum.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::window {
namespace {

int64 duration_of(const OpenmldbFrame &frame, Oid time_type) {
    const int64 milliseconds =
        frame.start.amount != OpenmldbFrame::endless ? frame.start.amount : frame.end.amount;
    const __int128 units = __int128{milliseconds} * 1000 / time_unit_of(getBaseType(time_type)).value_or(1);
    return frame.by_time ? static_cast<int64>(std::min<__int128>(units, PG_INT64_MAX)) : 0;
}

} // namespace

ChangedSince::ChangedSince(const List *windows, const TimelineEvents &events, const ValueType &time,
                           PlanState *node)
    : events_(events) {
    for (const WindowClause *window : each<WindowClause>(windows)) {
        if (const std::optional<TimelineFrame> frame = TimelineFrame::of(window); frame && frame->boundary)
            calendars_.push_back(frame->boundary->calendar_for(time.oid));
        if (const std::optional<OpenmldbFrame> frame = marked_frame(window))
            longest_duration_ = std::max(longest_duration_, duration_of(*frame, time.oid));
        if ((window->frameOptions & FRAMEOPTION_RANGE) == 0)
            continue;
        if ((window->frameOptions & FRAMEOPTION_START_OFFSET_PRECEDING) != 0)
            add_range_offset(window->startOffset, window->startInRangeFunc, node);
        else if ((window->frameOptions & FRAMEOPTION_END_OFFSET_PRECEDING) != 0)
            add_range_offset(window->endOffset, window->endInRangeFunc, node);
    }
}

void ChangedSince::add_range_offset(Node *offset, Oid in_range_function, PlanState *node) {
    auto *in_range = make<FmgrInfo>();
    fmgr_info(in_range_function, in_range);
    range_offsets_.push_back({ExecInitExpr(as_expression(offset), node), in_range});
}

void ChangedSince::start(ExprContext *context) {
    for (RangeOffset &range : range_offsets_) {
        const ValueType type = ValueType::of(exprType(as_node(range.state->expr)));
        range.offset = evaluate(range.state, context);
        if (!range.offset.isnull)
            range.offset.value = datumCopy(range.offset.value, type.by_value, type.length);
    }
    all_have_changed_ = std::ranges::any_of(calendars_, [this](kernels::Calendar *calendar) {
        return calendar->time_of(calendar->number_of(events_.since())) <= events_.horizon();
    });
}

bool ChangedSince::may_have_changed(int64 latest_event) const {
    if (all_have_changed_ || __int128{events_.since()} - latest_event <= longest_duration_)
        return true;
    // Whether latest_event >= since - offset.
    return std::ranges::any_of(range_offsets_, [&](const RangeOffset &range) {
        return !range.offset.isnull &&
               DatumGetBool(FunctionCall5(range.in_range, Int64GetDatum(latest_event),
                                          Int64GetDatum(events_.since()), range.offset.value,
                                          BoolGetDatum(true), BoolGetDatum(false)));
    });
}

} // namespace feature_ext::window
