#include "serving/rewrite/frames.h"

#include "pg/expressions.h"
#include "pg/indexes.h"
#include "serving/analysis/window_extent.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <parser/parse_func.h>
#include <pgtime.h>
#include <rewrite/rewriteManip.h>
#include <utils/builtins.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/timestamp.h>
#include <utils/typcache.h>
}

namespace feature_ext::serving {
namespace {

using window::OpenmldbFrame;

constexpr int excludes_ties = FRAMEOPTION_EXCLUDE_GROUP | FRAMEOPTION_EXCLUDE_TIES;

WindowClause *unframed_copy(const WindowClause *window) {
    auto *copy = makeNode(WindowClause);
    copy->partitionClause = copy_node(window->partitionClause);
    copy->orderClause = copy_node(window->orderClause);
    copy->frameOptions = FRAMEOPTION_DEFAULTS;
    return copy;
}

// A copy of the call over another window, which is added to the query unless it has an equal one.
WindowFunc *over(Query *query, const WindowFunc *call, WindowClause *window) {
    window->name = window->refname = nullptr;
    window->copiedOrder = false;
    const bool exists =
        std::ranges::any_of(each<WindowClause>(query->windowClause), [window](const WindowClause *other) {
            window->winref = other->winref;
            return equal(window, other);
        });
    if (!exists) {
        window->winref = list_length(query->windowClause) + 1;
        query->windowClause = lappend(query->windowClause, window);
    }
    WindowFunc *moved = copy_node(call);
    moved->winref = window->winref;
    return moved;
}

const char *bound_text(const OpenmldbFrame::Bound &bound) {
    if (bound.amount == OpenmldbFrame::endless)
        return "UNBOUNDED PRECEDING";
    return psprintf(INT64_FORMAT "%s PRECEDING", bound.amount, bound.is_open ? " OPEN" : "");
}

// Gives the window a frame in the form of marked_frame.h.
void mark(WindowClause *window, const char *text) {
    const Oid argument = TEXTOID;
    const Oid marker = LookupFuncName(
        list_of(makeString(pstrdup("feature_ext")), makeString(pstrdup("frame"))), 1, &argument, false);
    Const *clause = makeConst(TEXTOID, -1, InvalidOid, -1, CStringGetTextDatum(text), false, false);
    window->frameOptions = FRAMEOPTION_NONDEFAULT | FRAMEOPTION_ROWS | FRAMEOPTION_START_OFFSET_PRECEDING |
                           FRAMEOPTION_END_CURRENT_ROW;
    window->startOffset =
        as_node(makeFuncExpr(marker, INT8OID, list_of(clause), InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
}

void mark(WindowClause *window, const OpenmldbFrame &frame) {
    const char *text = psprintf(
        "%s BETWEEN %s AND %s%s%s%s%s", frame.by_time ? "ROWS_RANGE" : "ROWS", bound_text(frame.start),
        bound_text(frame.end),
        frame.max_size != OpenmldbFrame::endless ? psprintf(" MAXSIZE " INT64_FORMAT, frame.max_size) : "",
        frame.excludes_current_time ? " EXCLUDE CURRENT_TIME" : "",
        frame.excludes_current_row ? " EXCLUDE CURRENT_ROW" : "",
        frame.excludes_primary_rows ? " INSTANCE_NOT_IN_WINDOW" : "");
    mark(window, text);
}

OpenmldbFrame without_own_row(OpenmldbFrame frame) {
    if (frame.has_current_row() && !frame.by_time && frame.start.amount != OpenmldbFrame::endless)
        frame.start.amount++;
    frame.excludes_current_row = true;
    return frame;
}

// Extends a ROWS frame by one row, to make up for the loss of its own row.
void extend(WindowClause *window, bool is_descending) {
    const int at_own_row = is_descending ? FRAMEOPTION_END_CURRENT_ROW : FRAMEOPTION_START_CURRENT_ROW;
    Node *&offset = is_descending ? window->endOffset : window->startOffset;
    if ((window->frameOptions & at_own_row) != 0) {
        window->frameOptions ^= at_own_row | (is_descending ? FRAMEOPTION_END_OFFSET_FOLLOWING
                                                            : FRAMEOPTION_START_OFFSET_PRECEDING);
        offset = bigint_constant(1);
    } else if (offset != nullptr) {
        offset = builtin_operation("+", offset, bigint_constant(1));
    }
}

WindowClause *without_own_row(const WindowExtent &extent) {
    WindowClause *window = copy_node(extent.window);
    window->frameOptions = extent.options | FRAMEOPTION_NONDEFAULT;
    const Node *near_offset = extent.is_descending ? window->startOffset : window->endOffset;
    const bool reaches_own_row = near_offset == nullptr || integer_value(near_offset) == 0;
    if (extent.has_mode(FRAMEOPTION_ROWS) && reaches_own_row &&
        !extent.has_mode(FRAMEOPTION_EXCLUDE_CURRENT_ROW | FRAMEOPTION_EXCLUDE_GROUP))
        extend(window, extent.is_descending);
    window->frameOptions &= ~FRAMEOPTION_EXCLUSION;
    window->frameOptions |=
        extent.has_mode(excludes_ties) ? FRAMEOPTION_EXCLUDE_GROUP : FRAMEOPTION_EXCLUDE_CURRENT_ROW;
    return window;
}

// A frame's offset in rows or milliseconds. The result is empty if it is a fraction, or its length varies
// with the calendar.
std::optional<int64> amount_of(const Node *offset, Oid time_type) {
    if (offset == nullptr)
        return 0;
    const auto *constant = reinterpret_cast<const Const *>(folded(offset));
    if (!IsA(constant, Const) || constant->consttype != INTERVALOID || constant->constisnull)
        return integer_value(offset);
    const Interval *interval = DatumGetIntervalP(constant->constvalue);
    if (interval->month != 0 || (interval->day != 0 && time_type == TIMESTAMPTZOID) ||
        interval->time % 1000 != 0)
        return std::nullopt;
    return interval->day * (USECS_PER_DAY / 1000) + interval->time / 1000;
}

// The same frame in OpenMLDB's terms, for a row that is the last of its time.
std::optional<OpenmldbFrame> as_marked_frame(const WindowExtent &extent, const WindowFunc *call, Oid type) {
    if (extent.timeline || (extent.kind != WindowExtent::Kind::frame && !window::is_backward_shift(call) &&
                            !window::numbers_sessions(call)))
        return std::nullopt;
    if (extent.marked && (extent.kind != WindowExtent::Kind::prefix || extent.marked->skips_rows()))
        return extent.marked;
    OpenmldbFrame frame{.start = {OpenmldbFrame::endless}, .end = {}};
    if (extent.kind != WindowExtent::Kind::frame)
        return frame;

    frame.by_time = extent.has_mode(FRAMEOPTION_RANGE);
    const std::optional<int64> start = extent.has_mode(FRAMEOPTION_START_UNBOUNDED_PRECEDING)
                                           ? OpenmldbFrame::endless
                                           : amount_of(extent.window->startOffset, type);
    const std::optional<int64> end = amount_of(extent.window->endOffset, type);
    const bool has_peers_by_time = frame.by_time && list_length(extent.window->orderClause) == 1;
    if (!start || !end || *end < 0 || *start < *end ||
        (extent.has_mode(excludes_ties) && !has_peers_by_time) ||
        extent.has_mode(FRAMEOPTION_GROUPS | FRAMEOPTION_START_OFFSET_FOLLOWING))
        return std::nullopt;
    frame.start.amount = *start;
    frame.end.amount = *end;
    frame.excludes_current_time = extent.has_mode(excludes_ties);
    frame.excludes_current_row = extent.has_mode(FRAMEOPTION_EXCLUDE_CURRENT_ROW | FRAMEOPTION_EXCLUDE_GROUP);
    return frame;
}

// The keys after the time, without the one that tells where a timeline's condition holds.
std::span<SortGroupClause *const> tie_keys(const WindowExtent &extent) {
    const auto keys = each<SortGroupClause>(window::sorting_clauses(extent.window));
    return keys.subspan(std::min<size_t>(extent.time_key + 1, keys.size()));
}

// Whether an event that is stored last comes after all rows of its time.
bool comes_last_among_ties(const FromChain &chain, int level, const WindowExtent &extent) {
    const auto keys = tie_keys(extent);
    const bool has_sources = std::ranges::any_of(chain.levels().subspan(level), &ChainLevel::is_union);
    if (!extent.marked || keys.size() != 1)
        return keys.empty() && !has_sources;
    // WINDOW UNION orders by the number of the source, descending, and that of the first table is 0.
    const Node *source =
        chain.of_table(get_sortgroupclause_expr(keys[0], chain.levels()[level].query->targetList), level);
    return has_sources && keys[0]->nulls_first && source != nullptr && integer_value(source) == 0;
}

// Marked frames never see rows with no time, so these get the earliest.
Node *with_nulls_early(Node *time) {
    const Oid type = getBaseType(exprType(time));
    return is_time_type(type)
               ? extreme(IS_GREATEST, list_of(coerced(copy_node(time), type), earliest_time(type)))
               : nullptr;
}

struct MarkedWindow {
    WindowClause *window; // has no frame yet
    OpenmldbFrame frame;
};

// The call's window in OpenMLDB's terms, in which a row is the last of its time.
std::optional<MarkedWindow> as_marked_window(Query *query, const WindowExtent &extent,
                                             const WindowFunc *call) {
    if (extent.time == nullptr || extent.is_descending ||
        !window::time_unit_of(getBaseType(exprType(extent.time))))
        return std::nullopt;
    // In a zone whose offset never changes, each day has 24 hours. Only a training set may rely on that,
    // because its plan, unlike a request's, is not kept for later statements.
    const Oid type = getBaseType(exprType(extent.time));
    long offset = 0;
    const bool has_even_days = type == TIMESTAMPTZOID && pg_get_timezone_offset(session_timezone, &offset);
    const std::optional<OpenmldbFrame> frame =
        as_marked_frame(extent, call, has_even_days ? TIMESTAMPOID : type);
    Node *time = extent.null_time_is_early ? with_nulls_early(extent.time) : extent.time;
    if (!frame || time == nullptr)
        return std::nullopt;
    WindowClause *window = unframed_copy(extent.window);
    lfirst(list_nth_cell(window->orderClause, extent.time_key)) = sort_key(query, time, SORTBY_ASC);
    return MarkedWindow{window, *frame};
}

// The call for an instant over a SINCE or SLIDING frame. As on a tick of EMIT, a calendar frame is measured
// from the instant, and a condition's frame stays as it was at the latest event.
Node *at_instant_of_timeline(Query *query, const WindowExtent &extent, const window::TimelineFrame &frame,
                             const WindowFunc *call, Node *is_request) {
    WindowClause *window = copy_node(extent.window);
    window->orderClause = list_insert_nth(window->orderClause, 1, sort_key(query, is_request, SORTBY_ASC));
    WindowFunc *own = over(query, without_request(call, is_request), window);
    if (frame.boundary || frame.windows == PG_INT32_MAX)
        return as_node(own);

    // If that event closed a window, the request is alone in the next.
    WindowClause *longer = copy_node(window);
    mark(longer, psprintf("SLIDING %d CONDITION", frame.windows + 1));
    WindowClause *plain = unframed_copy(window);
    plain->orderClause = window::sorting_clauses(window);
    auto *closed = makeNode(WindowFunc);
    closed->winfnoid = F_LAG_ANYELEMENT;
    closed->wintype = BOOLOID;
    closed->args = list_of(copy_node(get_sortgroupclause_expr(
        static_cast<SortGroupClause *>(llast(window->orderClause)), query->targetList)));
    closed->location = -1;
    auto *choice = castNode(CaseExpr, only_when(as_expression(over(query, closed, plain)),
                                                as_expression(over(query, own, longer))));
    choice->defresult = as_expression(own);
    return as_node(choice);
}

// As apart_from_other_requests, for a SINCE or SLIDING frame. Null if a request's answer depends on more than
// the frame.
WindowFunc *apart_on_timeline(Query *query, const WindowExtent &extent, const window::TimelineFrame &frame,
                              const WindowFunc *call, Node *is_request, bool is_instant) {
    if (!window::time_unit_of(getBaseType(exprType(extent.time))) ||
        (is_instant && !call->winagg && !frame.boundary))
        return nullptr;
    WindowClause *window = copy_node(extent.window);
    window->orderClause = lcons(sort_key(query, is_request, SORTBY_ASC), window->orderClause);
    const char *rest = strchr(strchr(window::marker_text(window), ' ') + 1, ' ');
    mark(window, psprintf("SLIDING %d %s%s", frame.windows,
                          is_instant && call->winagg ? "INSTANTS" : "EVENTS", rest));
    return over(query, call, window);
}

// Replaces row_number by a count of the rows up to its own, because a count obeys a frame.
const WindowFunc *as_count(Query *query, const WindowFunc *call) {
    const WindowExtent extent(query, call);
    WindowClause *window = unframed_copy(extent.window);
    window->frameOptions = FRAMEOPTION_NONDEFAULT | FRAMEOPTION_ROWS | FRAMEOPTION_START_UNBOUNDED_PRECEDING |
                           FRAMEOPTION_END_CURRENT_ROW;
    WindowFunc *count = over(query, call, window);
    count->winfnoid = F_COUNT_;
    count->winagg = count->winstar = true;
    return count;
}

// Takes an interval with months or days out of a RANGE frame, if it cannot be negative.
const Interval *take_varying_offset(Node *&offset, Oid time_type) {
    if (amount_of(offset, time_type) || (time_type != TIMESTAMPOID && time_type != TIMESTAMPTZOID))
        return nullptr;
    const auto *constant = reinterpret_cast<const Const *>(folded(offset));
    if (!IsA(constant, Const) || constant->consttype != INTERVALOID || constant->constisnull)
        return nullptr;
    const Interval *interval = DatumGetIntervalP(constant->constvalue);
    if (interval->month < 0 || interval->day < 0 || interval->time < 0)
        return nullptr;
    offset = nullptr;
    return make<Interval>(*interval);
}

} // namespace

std::optional<RequestFrame> frame_of_request(WindowExtent extent, const WindowFunc *call, bool is_instant) {
    if (extent.kind != WindowExtent::Kind::frame || extent.time == nullptr || extent.is_descending ||
        extent.null_time_is_early || extent.reads_following)
        return std::nullopt;
    const Oid type = getBaseType(exprType(extent.time));
    const std::optional<int64> unit = window::time_unit_of(type);
    RequestFrame rows{.has_own_row = !is_instant, .has_tie_keys = !tie_keys(extent).empty()};
    rows.may_precede_ties = rows.has_tie_keys && !is_instant;
    if (extent.timeline) {
        rows.boundary = extent.timeline->boundary;
        rows.periods = extent.timeline->windows;
        return rows.boundary && extent.span != nullptr ? std::optional(rows) : std::nullopt;
    }

    if (extent.has_mode(FRAMEOPTION_RANGE) && extent.span != nullptr) {
        WindowClause *window = copy_node(extent.window);
        rows.start_offset = take_varying_offset(window->startOffset, type);
        rows.end_offset = take_varying_offset(window->endOffset, type);
        extent.options |= rows.start_offset != nullptr ? FRAMEOPTION_START_UNBOUNDED_PRECEDING : 0;
        extent.window = window;
    }
    std::optional<OpenmldbFrame> frame = as_marked_frame(extent, call, type);
    if (!unit || !frame || frame->excludes_primary_rows)
        return std::nullopt;
    if (is_instant)
        frame = without_own_row(*frame);

    const kernels::OpenmldbFrameFinder finder(*frame, *unit);
    rows.has_own_row = frame->has_current_row() && rows.end_offset == nullptr;
    rows.least_age =
        std::max<int64>(frame->by_time ? finder.nearest() : 0, frame->excludes_current_time ? 1 : 0);
    if (frame->by_time)
        rows.greatest_age = finder.farthest();
    else
        rows.skipped_rows = std::max<int64>(finder.nearest() - 1, 0);
    if (!frame->by_time && finder.farthest() != OpenmldbFrame::endless)
        rows.most_rows = finder.farthest() - rows.skipped_rows;
    if (frame->max_size != OpenmldbFrame::endless)
        rows.most_rows = frame->max_size - (rows.has_own_row ? 1 : 0);
    return rows;
}

Node *at_instant(Query *query, const WindowFunc *call, Node *is_request) {
    const WindowExtent extent(query, call);
    if (extent.timeline)
        return at_instant_of_timeline(query, extent, *extent.timeline, call, is_request);
    const bool reads_frame = extent.kind == WindowExtent::Kind::frame;
    WindowClause *window =
        reads_frame && !extent.marked ? without_own_row(extent) : unframed_copy(extent.window);
    if (extent.marked)
        mark(window, without_own_row(*extent.marked));

    // It comes after all events of its time, where the frame does not already take them as peers.
    const int tie_key = extent.time_key + 1;
    const bool counts_rows = extent.kind == WindowExtent::Kind::offset ||
                             (extent.has_mode(FRAMEOPTION_ROWS) && !extent.has_mode(excludes_ties));
    if (extent.time != nullptr && (counts_rows || list_length(window->orderClause) > tie_key))
        window->orderClause =
            list_insert_nth(window->orderClause, tie_key,
                            sort_key(query, is_request, extent.is_descending ? SORTBY_DESC : SORTBY_ASC));
    return as_node(over(query, call, window));
}

WindowFunc *without_request(const WindowFunc *call, Node *is_request) {
    WindowFunc *filtered = copy_node(call);
    if (call->winagg)
        filtered->aggfilter = as_expression(make_and_qual(
            as_node(filtered->aggfilter), as_node(make_notclause(as_expression(copy_node(is_request))))));
    return filtered;
}

WindowFunc *apart_from_other_requests(const FromChain &chain, int level, const WindowFunc *call,
                                      Node *is_request, bool is_instant) {
    Query *query = chain.levels()[level].query;
    if (const WindowExtent written(query, call); written.timeline)
        return written.time != nullptr && (is_instant || comes_last_among_ties(chain, level, written))
                   ? apart_on_timeline(query, written, *written.timeline, call, is_request, is_instant)
                   : nullptr;
    if (is_instant)
        call = castNode(WindowFunc, at_instant(query, call, is_request));
    if (call->winfnoid == F_ROW_NUMBER)
        call = as_count(query, call);
    const WindowExtent extent(query, call);
    std::optional<MarkedWindow> marked = as_marked_window(query, extent, call);
    if (!marked || (!is_instant && !comes_last_among_ties(chain, level, extent)))
        return nullptr;
    auto &[window, frame] = *marked;
    if (!std::exchange(frame.excludes_primary_rows, true))
        window->orderClause = lcons(sort_key(query, is_request, SORTBY_ASC), window->orderClause);
    mark(window, frame);
    return over(query, call, window);
}

const Var *find_tie_breaker(const FromChain &chain) {
    const Var *found = nullptr;
    for (int level = 0; level <= chain.last_level(); level++) {
        const Query *query = chain.levels()[level].query;
        for (const WindowFunc *call : each<WindowFunc>(window_calls(query))) {
            const WindowExtent extent(query, call);
            if (tie_keys(extent).empty() || extent.is_descending)
                return nullptr;
            SortGroupClause *key = tie_keys(extent).front();
            const Node *value = chain.of_table(get_sortgroupclause_expr(key, query->targetList), level);
            if (value == nullptr || !IsA(value, Var) || (found != nullptr && !equal(found, value)) ||
                key->sortop != lookup_type_cache(exprType(value), TYPECACHE_LT_OPR)->lt_opr)
                return nullptr;
            found = reinterpret_cast<const Var *>(value);
        }
    }
    List *columns = found != nullptr && found->varattno > 0 ? lappend_int(NIL, found->varattno) : NIL;
    return columns != NIL && has_unique_index(chain.table(), columns) ? found : nullptr;
}

bool hide_later_ties(const FromChain &chain) {
    const bool has_tie_breaker = find_tie_breaker(chain) != nullptr;
    const bool is_stacked = chain.stacks_windows();
    bool is_possible = true;
    for (int level = 0; level <= chain.last_level(); level++) {
        Query *query = chain.levels()[level].query;
        const auto without_later_ties = [&](Node *node) -> Node * {
            if (!IsA(node, WindowFunc))
                return nullptr;
            const WindowFunc *call = castNode(WindowFunc, node);
            const WindowExtent extent(query, call);
            is_possible =
                is_possible && chain.of_table(extent.time, level) != nullptr &&
                (has_tie_breaker || tie_keys(extent).empty() || comes_last_among_ties(chain, level, extent));
            if (!is_possible || !extent.reads_later_ties)
                return node;
            // In a window below another, a row does see the later ties that precede the event.
            const std::optional<MarkedWindow> marked =
                !is_stacked && comes_last_among_ties(chain, level, extent)
                    ? as_marked_window(query, extent, call)
                    : std::nullopt;
            is_possible = marked.has_value();
            if (!marked)
                return node;
            mark(marked->window, marked->frame);
            return as_node(over(query, call, marked->window));
        };
        for (TargetEntry *column : each<TargetEntry>(list_copy(query->targetList)))
            column->expr = as_expression(replace_nodes(column->expr, without_later_ties));
    }
    return is_possible;
}

} // namespace feature_ext::serving
