// ROWS_RANGE, OPEN, MAXSIZE, EXCLUDE CURRENT_TIME, EXCLUDE CURRENT_ROW and INSTANCE_NOT_IN_WINDOW. The
// frame's words become the argument of FeatureWindow's marker.
#include "dialect/constructs/openmldb_frame.h"

#include "dialect/actions.h"
#include "dialect/constructs/timeline_frame.h"
#include "dialect/lookup.h"
#include "dialect/markers.h"
#include "dialect/statement.h"
#include "nodes/window/marked_frame.h"
#include "nodes/window/timeline/frame_clause.h"

extern "C" {
#include <lib/stringinfo.h>
}

namespace feature_ext::dialect {
namespace {

constexpr const char *construct = "window frame";
constexpr const char *marker_function = "frame";

bool is_foreign_word(const Token &token) {
    return token.is_any({"rows_range", "maxsize", "current_time", "current_row", "instance_not_in_window"}) ||
           (token.kind == TokenKind::suffixed_number && kernels::parse_duration(token.text).has_value());
}

bool is_foreign_frame(const Tokens &tokens, int first, int end) {
    for (int at = first; at < end; at = tokens.after(at)) {
        if (is_foreign_word(tokens[at]) || (tokens[at].is("open") && tokens[at + 1].is("preceding")))
            return true;
    }
    return false;
}

} // namespace

void mark_openmldb_frame(Tokens &tokens, int open) {
    if (!opens_window_definition(tokens, open))
        return;
    const int first = start_of_frame(tokens, open);
    const int end = tokens.partner(open);
    if (starts_timeline_frame(tokens, first) ||
        (!tokens[open + 1].is("union") && !is_foreign_frame(tokens, first, end)))
        return;

    Vector<std::string_view> words;
    for (int at = first; at < end; at++)
        words.push_back(tokens[at].text);
    const kernels::ParsedFrame parsed = kernels::parse_openmldb_frame(words);
    if (parsed.error != nullptr)
        tokens.fail(first + static_cast<int>(parsed.error_word),
                    psprintf("invalid window frame: %s", parsed.error),
                    "An example is ROWS_RANGE BETWEEN 7d PRECEDING AND CURRENT ROW MAXSIZE 100.");

    // The parser has accepted each word, so none needs quoting.
    StringInfo text = makeStringInfo();
    for (const std::string_view word : words) {
        const std::optional<int64> milliseconds = kernels::parse_duration(word);
        appendStringInfoString(text, text->len > 0 ? " " : "");
        if (milliseconds && tokens.switches().integer_times_are_milliseconds)
            appendStringInfo(text, INT64_FORMAT, *milliseconds);
        else
            appendBinaryStringInfo(text, word.data(), static_cast<int>(word.size()));
    }
    tokens.replace(first, end - 1, psprintf("ROWS %s('%s') PRECEDING", quoted_marker(construct), text->data));
}

void order_openmldb_frame(Statement &statement, Node *node) {
    auto *window = castNode(WindowDef, node);
    FuncCall *marker = as_marker_call(window->startOffset, construct);
    if (marker == nullptr)
        return;
    marker->funcname = extension_object(marker_function, construct);
    const std::optional<kernels::OpenmldbFrame> frame = openmldb_frame_of(window);
    if (!frame)
        return;

    if (window->orderClause == NIL) {
        if (window->refname != nullptr && !frame->excludes_primary_rows)
            return;
        if (frame->skips_rows() || (frame->by_time && frame->start.amount != kernels::OpenmldbFrame::endless))
            ereport(ERROR, errcode(ERRCODE_WINDOWING_ERROR),
                    errmsg("this frame needs an ORDER BY in its window"),
                    statement.position(window->location));
        window->orderClause = list_of(make_sort_key(integer_constant(0)));
    }
    // A row with no time must come after those whose frames it may not enter.
    nth<SortBy>(window->orderClause, 0)->sortby_nulls = SORTBY_NULLS_DEFAULT;
    // Without a UNION, every row is primary.
    if (frame->excludes_primary_rows)
        window->orderClause = lcons(make_sort_key(boolean_constant(true)), window->orderClause);
}

void check_openmldb_frames(Query *query) {
    for (const WindowClause *window : each<WindowClause>(query->windowClause)) {
        if (const std::optional<kernels::OpenmldbFrame> frame = window::marked_frame(window))
            window::check_marked_window(window, *frame, query->targetList);
    }
}

bool opens_window_definition(const Tokens &tokens, int at) {
    return tokens[at].is("(") && tokens.partner(at) != Tokens::none &&
           (tokens[at - 1].is("over") ||
            (tokens[at - 1].is("as") && tokens.clause(at - 1) == Clause::window));
}

int start_of_frame(const Tokens &tokens, int open) {
    int at = open + 1;
    // A column or table may have either name, but not where an expression has just ended.
    while (at < tokens.partner(open) &&
           !(tokens[at].is_any({"rows", "rows_range"}) &&
             (at == open + 1 || tokens.ends_operand(at - 1) || tokens[at - 1].is_any({"asc", "desc"}))))
        at = tokens.after(at);
    return at;
}

std::optional<kernels::OpenmldbFrame> openmldb_frame_of(const WindowDef *window) {
    if (window->startOffset == nullptr || !IsA(window->startOffset, FuncCall))
        return std::nullopt;
    const auto *call = castNode(FuncCall, window->startOffset);
    if (!names_extension(call, marker_function) || list_length(call->args) != 1)
        return std::nullopt;
    const char *text = string_in(nth<Node>(call->args, 0));
    if (text == nullptr || window::TimelineFrame::is_spelled_by(text))
        return std::nullopt;
    return window::parse_marker_text(text);
}

} // namespace feature_ext::dialect
