#include "nodes/window/timeline/emit_clause.h"

#include "functions/window_functions.h"
#include "nodes/window/timeline/frame_clause.h"

extern "C" {
#include <access/transam.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::window {
namespace {

enum { text_argument, since_argument, until_argument };

EmitClause parse(WindowFunc *call) {
    const char *words = TextDatumGetCString(nth<Const>(call->args, text_argument)->constvalue);
    std::string_view rest = words;
    EmitClause clause{call, words};
    clause.has_events = take_word(rest, "EVENTS");
    clause.is_snapshot = take_word(rest, "SNAPSHOT");
    clause.since = take_word(rest, "SINCE") ? nth<Expr>(call->args, since_argument) : nullptr;
    clause.until = take_word(rest, "UNTIL") ? nth<Expr>(call->args, until_argument) : nullptr;
    clause.boundary = Boundary::parse(rest);
    if ((!rest.empty() && !clause.boundary) || clause.is_snapshot == (clause.has_events || clause.boundary))
        ereport(ERROR, errcode(ERRCODE_WINDOWING_ERROR), errmsg("invalid EMIT clause \"%s\"", words));
    if (any_node(call->args,
                 [](Node *part) { return IsA(part, Var) && castNode(Var, part)->varlevelsup == 0; }))
        ereport(ERROR, errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
                errmsg("the times of EMIT must not contain column references"));
    return clause;
}

bool is_same_key(const SortGroupClause *a, const SortGroupClause *b) {
    return a->tleSortGroupRef == b->tleSortGroupRef && a->sortop == b->sortop;
}

bool has_same_entity(const WindowClause *a, const WindowClause *b) {
    return std::ranges::is_permutation(each<SortGroupClause>(a->partitionClause),
                                       each<SortGroupClause>(b->partitionClause), is_same_key);
}

const SortGroupClause *time_key(const WindowClause *window) {
    return nth<SortGroupClause>(window->orderClause, 0);
}

void check_time(const WindowClause *timeline, const EmitClause &clause, List *targets) {
    const Oid type = timeline->orderClause != NIL
                         ? key_type(nth<SortGroupClause>(timeline->orderClause, 0), targets)
                         : InvalidOid;
    if (!time_unit_of(type) || type != clause.call->wintype ||
        time_key(timeline)->sortop != ascending_operator(type))
        ereport(ERROR, errcode(ERRCODE_WINDOWING_ERROR),
                errmsg("EMIT needs a window that is ordered by a timestamp, date or integer, ascending"));
    if (clause.boundary)
        clause.boundary->check_type(type);
}

// Returns why a tick cannot have this frame, or null if it can.
const char *why_ticks_cannot_have(const WindowClause *window) {
    constexpr const char *excludes = "It excludes rows, and a tick is not one of the events.";
    constexpr const char *counts = "It counts rows, and only ROWS n PRECEDING can be counted from a tick.";
    const auto has = [window](int options) { return (window->frameOptions & options) != 0; };
    if (const std::optional<OpenmldbFrame> frame = marked_frame(window))
        return frame->skips_rows() || frame->excludes_current_row ? excludes
               : frame->by_time                                   ? nullptr
                                                                  : counts;
    if (has(FRAMEOPTION_EXCLUSION))
        return excludes;
    if (makes_labels(window) &&
        has(FRAMEOPTION_START_UNBOUNDED_PRECEDING | FRAMEOPTION_START_OFFSET_PRECEDING))
        return "It ends FOLLOWING, which makes a label, but starts before the tick.";
    if (has(FRAMEOPTION_RANGE))
        return nullptr;
    if (has(FRAMEOPTION_START_OFFSET))
        return has(FRAMEOPTION_ROWS) && has(FRAMEOPTION_END_CURRENT_ROW) ? nullptr : counts;
    const bool is_own_row = has(FRAMEOPTION_START_CURRENT_ROW) && has(FRAMEOPTION_END_CURRENT_ROW);
    return is_own_row || has(FRAMEOPTION_END_OFFSET) ? counts : nullptr;
}

void check_on_ticks(const WindowClause *window, const WindowFunc *call) {
    if (!call->winagg && call->winfnoid >= FirstNormalObjectId && !is_our_window_function(call->winfnoid))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("%s cannot be used when EMIT makes ticks", get_func_name(call->winfnoid)),
                errhint("Compute it in a subquery."));
    if (const char *reason = why_ticks_cannot_have(window))
        ereport(ERROR, errcode(ERRCODE_WINDOWING_ERROR),
                errmsg("the frame of %s has no meaning on the ticks that EMIT makes",
                       get_func_name(call->winfnoid)),
                errdetail("%s", reason),
                errhint("Measure the frame in time, and start a label's at CURRENT ROW. Or compute it in a "
                        "subquery."));
}

// Returns the longer of two orders, which then serves both.
List *longer_order(List *a, List *b) {
    const auto same = [](const SortGroupClause *x, const SortGroupClause *y) { return equal(x, y); };
    if (list_length(a) < list_length(b))
        std::swap(a, b);
    const auto ties = each<SortGroupClause>(b).subspan(1);
    if (!std::ranges::equal(each<SortGroupClause>(a).subspan(1, ties.size()), ties, same))
        ereport(ERROR, errcode(ERRCODE_WINDOWING_ERROR),
                errmsg("windows cannot break ties in different ways when EMIT makes ticks"),
                errhint("Let each ORDER BY be the start of the longest one."));
    return a;
}

} // namespace

std::optional<EmitClause> EmitClause::find(const void *expressions) {
    std::optional<EmitClause> clause;
    any_node(expressions, [&](Node *node) {
        if (is_emit_call(node))
            clause = parse(castNode(WindowFunc, node));
        return clause.has_value();
    });
    return clause;
}

WindowClause *EmitClause::window_among(const List *windows) const {
    return *std::ranges::find(each<WindowClause>(windows), call->winref, &WindowClause::winref);
}

void EmitClause::check(const List *windows, List *targets) const {
    const WindowClause *timeline = window_among(windows);
    check_time(timeline, *this, targets);
    List *order = sorting_clauses(timeline);
    for (const WindowClause *window : each<WindowClause>(windows)) {
        for (const WindowFunc *other : calls_over(window, targets)) {
            if (!has_same_entity(window, timeline) || window->orderClause == NIL ||
                !is_same_key(time_key(window), time_key(timeline)))
                ereport(ERROR, errcode(ERRCODE_WINDOWING_ERROR),
                        errmsg("the window of %s has another key or time than EMIT's",
                               get_func_name(other->winfnoid)),
                        errdetail("EMIT takes PARTITION BY and the first ORDER BY item from the first named "
                                  "window, and all windows must have the same."),
                        errhint("Compute the other window in a subquery."));
            if (has_ticks()) {
                check_on_ticks(window, other);
                order = longer_order(order, sorting_clauses(window));
            }
        }
    }
}

} // namespace feature_ext::window
