#include "serving/analysis/window_extent.h"

#include "functions/aggregates/recognized.h"
#include "functions/window_functions.h"
#include "nodes/window/evaluate/evaluator.h"
#include "nodes/window/timeline/emit_clause.h"
#include "pg/expressions.h"
#include "pg/query_building.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/timestamp.h>
}

namespace feature_ext::serving {
namespace {

using kernels::Direction;
using window::OpenmldbFrame;

// A longer span counts as unlimited, since subtracting it from a time might overflow.
constexpr int64 longest_span_in_days = 365'000;

struct Function {
    WindowExtent::Kind kind = WindowExtent::Kind::partition;
    NaturalFrame frame = NaturalFrame::standard;
    int direction = -1;
    bool skips_nulls = false;
};

Function describe(const WindowFunc *call) {
    if (window::is_backward_shift(call))
        return {WindowExtent::Kind::offset};
    switch (call->winfnoid) {
    case F_LEAD_ANYELEMENT:
    case F_LEAD_ANYELEMENT_INT4:
    case F_LEAD_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE:
        return {.kind = WindowExtent::Kind::offset, .direction = 1};
    case F_ROW_NUMBER:
    case F_RANK_:
    case F_DENSE_RANK_:
        return {WindowExtent::Kind::prefix};
    case F_FIRST_VALUE:
    case F_LAST_VALUE:
    case F_NTH_VALUE:
        return {WindowExtent::Kind::frame};
    default:
        break;
    }
    if (call->winagg)
        return {WindowExtent::Kind::frame};

    // The marker of EMIT reads nothing itself. If EMIT looks ahead, the frames of the other calls show that.
    if (const auto emit = window::EmitClause::find(call); emit && emit->call == call)
        return {WindowExtent::Kind::prefix};

    Function result;
    visit_window_function(call, [&]<typename Ours>(const Ours &function) {
        constexpr bool is_lead = std::is_same_v<Ours, OffsetNonNullValue<Direction::forward>>;
        if (is_lead || std::is_same_v<Ours, OffsetNonNullValue<Direction::backward>>)
            result = {.kind = WindowExtent::Kind::offset, .direction = is_lead ? 1 : -1, .skips_nulls = true};
        else if (function.natural_frame() == NaturalFrame::ignored_backward)
            result = {WindowExtent::Kind::prefix};
        else if (function.natural_frame() == NaturalFrame::ignored_forward)
            result = {WindowExtent::Kind::partition};
        else
            result = {WindowExtent::Kind::frame, function.natural_frame()};
    });
    return result;
}

Node *span_of(const Interval &interval) {
    const int64 days = int64{interval.month} * DAYS_PER_MONTH + interval.day + interval.time / USECS_PER_DAY;
    if (days > longest_span_in_days)
        return nullptr;
    return as_node(makeConst(INTERVALOID, -1, InvalidOid, sizeof(Interval),
                             PointerGetDatum(make<Interval>(interval)), false, false));
}

Node *span_of_offset(const Node *offset) {
    if (const std::optional<int64> amount = integer_value(offset))
        return bigint_constant(*amount);
    const auto *constant = reinterpret_cast<const Const *>(folded(offset));
    if (!IsA(constant, Const) || constant->consttype != INTERVALOID || constant->constisnull)
        return nullptr;
    return span_of(*DatumGetIntervalP(constant->constvalue));
}

bool is_positive(const Node *offset) {
    const auto *span = reinterpret_cast<const Const *>(span_of_offset(offset));
    if (span == nullptr || span->consttype != INTERVALOID)
        return integer_value(offset) > 0;
    const Interval *interval = DatumGetIntervalP(span->constvalue);
    const std::array<int64, 3> parts{interval->month, interval->day, interval->time};
    return std::ranges::min(parts) >= 0 && std::ranges::max(parts) > 0;
}

// Whether the frame lacks no row between its start and the time of its own row.
bool reaches_own_time(const WindowExtent &extent) {
    if (extent.kind == WindowExtent::Kind::offset || extent.timeline)
        return true;
    if (extent.marked)
        return extent.marked->end == window::OpenmldbFrame::Bound{} ||
               (!extent.marked->by_time && extent.marked->end == window::OpenmldbFrame::Bound{1, false});
    return extent.has_mode(FRAMEOPTION_END_CURRENT_ROW) ||
           (extent.has_mode(FRAMEOPTION_ROWS) && extent.has_mode(FRAMEOPTION_END_OFFSET_PRECEDING) &&
            integer_value(extent.window->endOffset) == 1);
}

std::optional<LastMatch> nth_match(Node *condition, std::optional<int64> count) {
    if (!count || *count <= 0 || condition == nullptr)
        return std::nullopt;
    return LastMatch{condition, *count};
}

// The condition for the rows that such a function as previous() counts. Null unless `skips_nulls` is a
// constant.
Node *counted_rows(Node *value, Node *skips_nulls) {
    if (!IsA(skips_nulls, Const))
        return nullptr;
    return is_true_constant(skips_nulls) ? is_not_null(value) : makeBoolConst(true, false);
}

std::optional<LastMatch> of_function(const WindowFunc *call) {
    const auto argument = [call](int number) { return nth<Node>(call->args, number); };
    if (call->winfnoid == F_LAST_VALUE)
        return LastMatch{makeBoolConst(true, false), 1};
    const PGFunction called = entry_point_of(call->winfnoid);
    if (called == feature_ext_time_between_previous_match)
        return LastMatch{make_and_qual(is_not_null(argument(0)), argument(1)), 1};
    if (called == feature_ext_last_value)
        return nth_match(counted_rows(argument(0), argument(1)), 1);
    if (called == feature_ext_previous)
        return nth_match(counted_rows(argument(0), argument(2)), integer_value(argument(1)));
    if (called == feature_ext_lag_ignore_nulls)
        return nth_match(is_not_null(argument(0)), integer_value(argument(1)));
    return std::nullopt;
}

std::optional<LastMatch> of_aggregate(const WindowExtent &extent, const WindowFunc *call) {
    const auto argument = [call](int number) { return nth<Node>(call->args, number); };
    constexpr std::array<Oid, 5> maxima{F_MAX_TIMESTAMP, F_MAX_TIMESTAMPTZ, F_MAX_DATE, F_MAX_INT8,
                                        F_MAX_INT4};
    if (std::ranges::count(maxima, call->winfnoid) > 0 && equal(argument(0), extent.time))
        return LastMatch{makeBoolConst(true, false), 1};
    const PGFunction transition = window::transition_function_of(call);
    if (transition == feature_ext_last_non_null_add)
        return LastMatch{is_not_null(argument(0)), 1};
    if (transition != feature_ext_nth_value_where_add)
        return std::nullopt;
    const int64 nth_row = integer_value(argument(1)).value_or(0);
    return nth_row > PG_INT64_MIN ? nth_match(argument(2), -nth_row) : std::nullopt;
}

} // namespace

std::optional<int64> integer_value(const Node *expression) {
    const Oid type = exprType(expression);
    if (type != INT2OID && type != INT4OID && type != INT8OID)
        return std::nullopt;
    const auto *constant = reinterpret_cast<const Const *>(folded(coerced(as_node(expression), INT8OID)));
    if (!IsA(constant, Const) || constant->constisnull)
        return std::nullopt;
    return DatumGetInt64(constant->constvalue);
}

WindowExtent::WindowExtent(const Query *query, const WindowFunc *call)
    : window(
          *std::ranges::find(each<WindowClause>(query->windowClause), call->winref, &WindowClause::winref)),
      marked(window::marked_frame(window)), timeline(window::TimelineFrame::of(window)),
      options(window->frameOptions) {
    read_order(query);
    // Folding fills in default arguments.
    call = castNode(WindowFunc, folded(call));
    const Function function = describe(call);
    kind = function.kind;
    options = effective_frame_options(options, function.frame);
    if (kind == Kind::partition)
        reads_following = true;
    else if (kind == Kind::offset)
        read_offset(call, function.direction, function.skips_nulls);
    else if (kind == Kind::frame && marked)
        read_marked_frame(*marked);
    else if (kind == Kind::frame && timeline)
        read_timeline_frame(*timeline);
    else if (kind == Kind::frame)
        read_frame();

    // Ties keep their stored order even where the time descends.
    reads_later_ties = reads_later_ties || (is_descending && reads_following && !has_mode(FRAMEOPTION_RANGE));
    if (time == nullptr)
        reads_following = reads_following || reads_later_ties;
    if (time == nullptr || list_length(window->orderClause) > time_key + 1)
        reads_later_ties = false;
}

bool WindowExtent::reads_own_row() const {
    if (kind == Kind::offset)
        return reads_preceding == reads_following;
    if (kind == Kind::frame && marked)
        return marked->has_current_row();
    if (has_mode(FRAMEOPTION_EXCLUDE_CURRENT_ROW | FRAMEOPTION_EXCLUDE_GROUP))
        return false;
    return !has_mode(FRAMEOPTION_END_OFFSET_PRECEDING) || !is_positive(window->endOffset);
}

void WindowExtent::read_order(const Query *query) {
    time_key = marked ? window::time_key_of(*marked) : 0;
    if (list_length(window->orderClause) <= time_key)
        return;
    auto *key = nth<SortGroupClause>(window->orderClause, time_key);
    Node *value = get_sortgroupclause_expr(key, query->targetList);
    if (IsA(value, Const))
        return;
    time = value;
    get_equality_op_for_ordering_op(key->sortop, &is_descending);
    null_time_is_early = key->nulls_first != is_descending;
}

void WindowExtent::read_offset(const WindowFunc *call, int direction, bool skips_nulls) {
    const std::optional<int64> distance =
        list_length(call->args) > 1 ? integer_value(nth<Node>(call->args, 1)) : 1;
    if (!distance) {
        reads_following = true;
        return;
    }
    reads_following = *distance != 0 && (*distance > 0) == (direction > 0);
    reads_preceding = *distance != 0 && !reads_following;
    if (!skips_nulls && *distance > INT64_MIN)
        rows = std::abs(*distance);
}

void WindowExtent::read_marked_frame(const OpenmldbFrame &frame) {
    if (frame.max_size != OpenmldbFrame::endless && frame.end == OpenmldbFrame::Bound{})
        rows = frame.max_size;
    const int64 amount = frame.start.amount;
    if (amount == OpenmldbFrame::endless || time == nullptr)
        return;
    if (!frame.by_time)
        rows = amount;
    else if (!is_time_type(exprType(time)))
        span = bigint_constant(amount);
    else if (amount < INT64_MAX / 1000)
        span = span_of({.time = amount * 1000, .day = 0, .month = 0});
}

void WindowExtent::read_timeline_frame(const window::TimelineFrame &frame) {
    if (!frame.boundary)
        return;
    // The longest of each period, in the order of their enum.
    constexpr std::array<int64, 6> minutes{1, 60, 24 * 60, 7 * 24 * 60, 31 * 24 * 60, 366 * 24 * 60};
    // A zone's clocks may go back, by up to a day.
    const int64 longest = frame.windows * minutes[static_cast<size_t>(frame.boundary->period)] +
                          (frame.boundary->zone != nullptr ? 24 * 60 : 0);
    if (longest < INT64_MAX / USECS_PER_MINUTE)
        span = span_of({.time = longest * USECS_PER_MINUTE, .day = 0, .month = 0});
}

void WindowExtent::read_frame() {
    reads_preceding = has_mode(FRAMEOPTION_START_UNBOUNDED_PRECEDING | FRAMEOPTION_START_OFFSET_PRECEDING);
    reads_following = has_mode(FRAMEOPTION_END_UNBOUNDED_FOLLOWING) ||
                      (has_mode(FRAMEOPTION_END_OFFSET_FOLLOWING) && integer_value(window->endOffset) != 0);
    const bool ends_before_ties =
        has_mode(FRAMEOPTION_END_OFFSET_PRECEDING) && integer_value(window->endOffset) != 0;
    reads_later_ties = !has_mode(FRAMEOPTION_ROWS | FRAMEOPTION_EXCLUDE_GROUP | FRAMEOPTION_EXCLUDE_TIES) &&
                       !ends_before_ties;

    const Node *offset = is_descending ? window->endOffset : window->startOffset;
    if (offset != nullptr && has_mode(FRAMEOPTION_ROWS))
        rows = integer_value(offset);
    else if (offset != nullptr && has_mode(FRAMEOPTION_RANGE))
        span = span_of_offset(offset);
}

std::optional<LastMatch> last_match_of(const WindowExtent &extent, const WindowFunc *call) {
    if (extent.time == nullptr || extent.is_descending || extent.reads_following || extent.rows ||
        !reaches_own_time(extent))
        return std::nullopt;
    // Folding fills in default arguments.
    call = castNode(WindowFunc, folded(call));
    std::optional<LastMatch> match = call->winagg ? of_aggregate(extent, call) : of_function(call);
    // The arguments may rely on the filter.
    if (match)
        match->condition = as_node(only_when(call->aggfilter, as_expression(match->condition)));
    return match;
}

} // namespace feature_ext::serving
