#include "serving/analysis/last_match.h"

#include "functions/aggregates/recognized.h"
#include "functions/window_functions.h"
#include "nodes/window/evaluate/evaluator.h"
#include "pg/expressions.h"

extern "C" {
#include <utils/fmgroids.h>
}

namespace feature_ext::serving {
namespace {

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
