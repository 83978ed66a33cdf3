// ROWS SINCE boundary and ROWS SLIDING n boundary, which become the markers of
// nodes/window/timeline/frame_clause.h.
#include "dialect/constructs/timeline_frame.h"

#include "dialect/actions.h"
#include "dialect/constructs/openmldb_frame.h"
#include "dialect/lookup.h"
#include "dialect/markers.h"
#include "dialect/own_parts.h"
#include "nodes/window/timeline/frame_clause.h"
#include "pg/time_zone.h"

#include <charconv>

extern "C" {
#include <parser/parse_coerce.h>
#include <utils/builtins.h>
}

namespace feature_ext::dialect {
namespace {

constexpr const char *construct = "SINCE or SLIDING frame";
constexpr const char *syntax_hint =
    "Write ROWS SINCE or ROWS SLIDING n, and then MINUTELY, HOURLY, DAILY, WEEKLY, MONTHLY, YEARLY or a "
    "condition in parentheses.";

int32 read_window_count(const Tokens &tokens, int &at) {
    if (tokens[at++].is("since"))
        return 1;
    const std::string_view digits = tokens[at].text;
    int32 count = 0;
    if (std::from_chars(digits.begin(), digits.end(), count).ptr != digits.end() || count < 1)
        tokens.fail(at, "SLIDING needs a number of windows from 1 to 2147483647", syntax_hint);
    ++at;
    return count;
}

// A window cannot add to the ORDER BY of the one that it names, so it takes a copy of that one's clauses. If
// the reference is wrong, it stays for PostgreSQL to refuse.
void spell_out_reference(const SelectStmt *select, WindowDef *window) {
    // A named window sees only earlier ones.
    int limit = window->name != nullptr ? window->location : PG_INT32_MAX;
    const WindowDef *named = window_named(select, window->refname);
    while (named != nullptr && named->location < limit) {
        if (window->partitionClause != NIL || (window->orderClause != NIL && named->orderClause != NIL) ||
            named->frameOptions != FRAMEOPTION_DEFAULTS)
            return;
        window->partitionClause = copy_node(named->partitionClause);
        window->orderClause = list_concat(window->orderClause, copy_node(named->orderClause));
        window->refname = named->refname;
        limit = named->location;
        named = window_named(select, window->refname);
    }
}

// The test keeps the condition apart from an equal key, which PostgreSQL would merge it with.
Node *analyse_condition(Statement & /*statement*/, ParseState *state, Node *condition) {
    auto *test = makeNode(BooleanTest);
    test->arg = as_expression(
        coerce_to_boolean(state, analyse_expression(state, condition), "ROWS SINCE or SLIDING"));
    test->booltesttype = IS_TRUE;
    test->location = -1;
    return as_node(test);
}

void lower_window(Statement &statement, const SelectStmt *select, WindowDef *window) {
    FuncCall *marker = as_marker_call(window->startOffset, construct);
    if (marker == nullptr)
        return;
    marker->funcname = extension_object("frame", construct);
    if (list_length(marker->args) != 2)
        return;
    spell_out_reference(select, window);
    if (window->orderClause != NIL || window->refname == nullptr)
        window->orderClause =
            lappend(window->orderClause,
                    make_sort_key(deferred(statement, analyse_condition, nth<Node>(marker->args, 1))));
    marker->args = list_delete_last(marker->args);
}

} // namespace

// A condition becomes the marker's second argument.
void mark_timeline_frame(Tokens &tokens, int open) {
    if (!opens_window_definition(tokens, open))
        return;
    const int first = start_of_frame(tokens, open);
    if (!starts_timeline_frame(tokens, first))
        return;
    if (tokens[open + 1].is("union"))
        tokens.fail(first, "ROWS SINCE and ROWS SLIDING cannot be used with UNION in a window",
                    "Put UNION ALL in a subquery.");

    int at = first + 1;
    const int32 windows = read_window_count(tokens, at);
    const int boundary = at;
    const char *calendar = read_calendar_boundary(tokens, at);
    if (calendar == nullptr && !tokens[at].is("("))
        tokens.fail(at, "invalid window frame: expected a boundary", syntax_hint);
    const int end = calendar != nullptr ? at : tokens.after(at);
    if (end != tokens.partner(open))
        tokens.fail(end, "invalid window frame: nothing can follow the boundary", syntax_hint);

    const char *text = psprintf("SLIDING %d %s", windows, calendar != nullptr ? calendar : "CONDITION");
    tokens.replace(first, (calendar != nullptr ? end : boundary) - 1,
                   psprintf("ROWS %s(%s%s", quoted_marker(construct), quote_literal_cstr(text),
                            calendar != nullptr ? "" : ","));
    tokens.insert_before(end, "\n) PRECEDING");
}

void lower_timeline_frames(Statement &statement, Node *node) {
    auto *select = castNode(SelectStmt, node);
    if (statement.source.edits().empty())
        return;
    for_each_own_part(select, [&](Node *part) {
        if (IsA(part, WindowDef))
            lower_window(statement, select, castNode(WindowDef, part));
    });
}

void check_timeline_frames(Query *query) {
    for (const WindowClause *window : each<WindowClause>(query->windowClause)) {
        if (const std::optional<window::TimelineFrame> frame = window::TimelineFrame::of(window))
            frame->check(window, query->targetList);
    }
}

bool starts_timeline_frame(const Tokens &tokens, int at) {
    if (!tokens[at].is("rows") || !tokens[at + 1].is_any({"since", "sliding"}))
        return false;
    // Either word may also name a function or variable, in one of PostgreSQL's own frames.
    for (; at < tokens.count() && !tokens[at].is(")"); at = tokens.after(at)) {
        if (tokens[at].is("preceding"))
            return false;
    }
    return true;
}

const char *read_calendar_boundary(const Tokens &tokens, int &at) {
    const std::string_view word = tokens[at].text;
    if (!window::Boundary::period_named(word))
        return nullptr;
    char *period = pnstrdup(word.data(), word.size());
    std::ranges::transform(word, period, pg_ascii_toupper);
    if (!tokens[++at].is("at"))
        return period;

    constexpr const char *hint =
        "Use a name from pg_timezone_names, as in DAILY AT TIME ZONE 'Europe/London'.";
    const Token name = tokens[at + 3];
    if (!tokens[at + 1].is("time") || !tokens[at + 2].is("zone") || name.kind != TokenKind::string ||
        !name.text.starts_with('\''))
        tokens.fail(at, "expected AT TIME ZONE and a name in quotes", hint);
    const char *zone = unquote(name.text);
    if (find_time_zone(zone) == nullptr)
        tokens.fail(at + 3, psprintf("time zone \"%s\" not recognized", zone), hint);
    at += 4;
    return psprintf("%s AT TIME ZONE %s", period, zone);
}

const WindowDef *window_named(const SelectStmt *select, const char *name) {
    for (const WindowDef *window : each<WindowDef>(select->windowClause)) {
        if (name != nullptr && strcmp(window->name, name) == 0)
            return window;
    }
    return nullptr;
}

} // namespace feature_ext::dialect
