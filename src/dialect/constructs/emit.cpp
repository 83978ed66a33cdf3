// EMIT: which events and ticks of a timeline are returned.
//
// The clause becomes a marker window, which is ordered by the call of nodes/window/timeline/emit_clause.h.
// Its condition joins QUALIFY.

#include "dialect/actions.h"
#include "dialect/constructs/qualify.h"
#include "dialect/constructs/timeline_frame.h"
#include "dialect/deferred.h"
#include "dialect/lookup.h"
#include "dialect/markers.h"
#include "nodes/window/marked_frame.h"
#include "nodes/window/timeline/boundary.h"
#include "pg/query_building.h"

extern "C" {
#include <parser/parse_coerce.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

constexpr const char *construct = emit_construct;
constexpr const char *syntax_hint =
    "Write EMIT {EVENTS | (condition) | boundary} [, boundary] [SINCE time] [UNTIL time], or EMIT AT {time | "
    "END} [CHANGED SINCE time]. A boundary is MINUTELY, HOURLY, DAILY, WEEKLY, MONTHLY or YEARLY.";

// Leaves the condition and the times in place, as named arguments of a marker whose first holds the rest.
class ClauseReader {
public:
    ClauseReader(Tokens &tokens, int keyword)
        : tokens_(tokens), at_(keyword + 1), end_(tokens.end_of_clause(keyword)) {}

    void read() {
        const int first = at_;
        if (tokens_[at_].is("at"))
            read_snapshot();
        else
            read_history();
        if (at_ != end_)
            tokens_.fail(at_, "invalid EMIT clause", syntax_hint);

        const char *text = psprintf("%s%s%s%s", kind_, since_, until_, boundary_ != nullptr ? boundary_ : "");
        const char *trimmed = pnstrdup(text, strlen(text) - (boundary_ != nullptr ? 0 : 1));
        tokens_.insert_before(first,
                              psprintf("%s(%s", quoted_marker(construct), quote_literal_cstr(trimmed)));
        if (condition_ != Tokens::none)
            tokens_.insert_before(condition_, ", condition =>");
        tokens_.insert_before(end_, "\n)");
    }

private:
    void read_snapshot() {
        kind_ = "SNAPSHOT ";
        if (tokens_[at_ + 1].is("end"))
            drop(2);
        else
            until_ = read_time(1, "until", "UNTIL ");
        if (tokens_[at_].is("changed") && tokens_[at_ + 1].is("since"))
            since_ = read_time(2, "since", "SINCE ");
    }

    void read_history() {
        for (read_output(); tokens_[at_].is(","); read_output())
            drop(1);
        if (tokens_[at_].is("since"))
            since_ = read_time(1, "since", "SINCE ");
        if (tokens_[at_].is("until"))
            until_ = read_time(1, "until", "UNTIL ");
    }

    void read_output() {
        const int first = at_;
        if (const char *boundary = read_calendar_boundary(tokens_, at_)) {
            boundary_ = boundary_ != nullptr ? finer_of(boundary_, boundary, first) : boundary;
            tokens_.replace(first, at_ - 1, "");
            return;
        }
        if (*kind_ != '\0' || !tokens_[at_].is_any({"events", "("}))
            tokens_.fail(at_, "invalid EMIT clause", syntax_hint);
        kind_ = "EVENTS ";
        if (tokens_[at_].is("events"))
            drop(1);
        else
            at_ = tokens_.after(condition_ = at_);
    }

    const char *finer_of(const char *a, const char *b, int at) const {
        std::optional<window::Boundary> fine = window::Boundary::parse(a);
        std::optional<window::Boundary> coarse = window::Boundary::parse(b);
        if (fine && coarse && fine->includes(*coarse))
            return a;
        if (fine && coarse && coarse->includes(*fine))
            return b;
        tokens_.fail(at, "the ticks of one of EMIT's boundaries must include those of the other",
                     "Write a SELECT for each, and join them with UNION.");
    }

    // Makes the time that follows `keywords` tokens a named argument of the marker. Returns `word`.
    const char *read_time(int keywords, const char *name, const char *word) {
        tokens_.replace(at_, at_ + keywords - 1, psprintf(", %s =>", name));
        at_ += keywords;
        if (at_ >= end_)
            tokens_.fail(at_, "invalid EMIT clause: expected a time", syntax_hint);
        do
            at_ = tokens_.after(at_);
        while (at_ < end_ && !tokens_[at_].is(",") &&
               !(tokens_[at_].is_any({"since", "until", "changed"}) && tokens_.ends_operand(at_ - 1)));
        return word;
    }

    void drop(int count) {
        tokens_.replace(at_, at_ + count - 1, "");
        at_ += count;
    }

    Tokens &tokens_;
    int at_;
    int end_;
    int condition_ = Tokens::none;
    const char *kind_ = "";
    const char *since_ = "";
    const char *until_ = "";
    const char *boundary_ = nullptr;
};

// Removes the argument of this name from the marker, and returns its value or nullptr.
Node *take_argument(FuncCall *marker, std::string_view name) {
    for (Node *argument : each<Node>(marker->args)) {
        if (IsA(argument, NamedArgExpr) && castNode(NamedArgExpr, argument)->name == name) {
            marker->args = list_delete_ptr(marker->args, argument);
            return as_node(castNode(NamedArgExpr, argument)->arg);
        }
    }
    return nullptr;
}

enum class Rounding { down, up };

// A cast alone could round the wrong way, and so let in what lies beyond the limit.
Node *rounded(Statement &statement, ParseState *state, Node *time, Oid type, Rounding way) {
    const Oid given = getBaseType(exprType(time));
    if (TypeCategory(type) == TYPCATEGORY_NUMERIC && (given == NUMERICOID || is_float_type(given))) {
        List *function = qualified_name("pg_catalog", way == Rounding::up ? "ceil" : "floor");
        return analyse_expression(state, as_node(makeFuncCall(function, list_of(analysed(statement, time)),
                                                              COERCE_EXPLICIT_CALL, -1)));
    }
    if (type != DATEOID || way == Rounding::down || (given != TIMESTAMPOID && given != TIMESTAMPTZOID))
        return time;
    Node *local = coerce_to_specific_type(state, time, TIMESTAMPOID, construct);
    return analyse_expression(
        state, builtin_operator("+", analysed(statement, local), string_constant("23:59:59.999999", -1), -1));
}

Node *analyse_time(Statement &statement, ParseState *state, Node *raw, Oid type, Rounding way) {
    if (raw == nullptr)
        return analysed(statement, as_node(makeNullConst(type, -1, InvalidOid)));
    Node *time = rounded(statement, state, analyse_expression(state, raw), type, way);
    return analysed(statement, coerce_to_specific_type(state, time, type, construct));
}

// The marker's last argument is a copy of the window's time, whose type the others take.
Node *analyse_call(Statement &statement, ParseState *state, Node *node) {
    auto *call = castNode(FuncCall, node);
    const Oid type = getBaseType(exprType(analyse_expression(state, as_node(llast(call->args)))));
    if (!window::time_unit_of(type))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("EMIT needs a window that is ordered by a timestamp, date or integer, not by %s",
                       format_type_be(type)),
                statement.position(call->location));
    Node *since = analyse_time(statement, state, take_argument(call, "since"), type, Rounding::up);
    Node *until = analyse_time(statement, state, take_argument(call, "until"), type, Rounding::down);
    call->args = list_of(nth<Node>(call->args, 0), since, until);
    call->funcname = extension_object("emit", construct);
    return transformExpr(state, node, EXPR_KIND_SELECT_TARGET);
}

// Ticks are returned whatever the condition. The call of tick_time gets its proper argument later.
Node *or_is_tick(Node *condition) {
    FuncCall *time = makeFuncCall(extension_object("tick_time", construct), list_of(integer_constant(0)),
                                  COERCE_EXPLICIT_CALL, -1);
    Node *is_tick = null_test(as_node(time), IS_NOT_NULL);
    return as_node(makeBoolExpr(OR_EXPR, list_of(is_tick, condition), -1));
}

Node *analyse_condition(Statement &statement, ParseState *state, Node *condition) {
    return analyse_filter(statement, state, condition, construct);
}

bool has_boundary(const FuncCall *marker) {
    std::string_view text = string_in(nth<Node>(marker->args, 0));
    for (const char *word : {"EVENTS", "SINCE", "UNTIL"})
        window::take_word(text, word);
    return !text.empty();
}

// The first named window that has an ORDER BY. One with only a PARTITION BY is a base for others.
const WindowDef *first_ordered_window(const SelectStmt *select) {
    for (const WindowDef *window : each<WindowDef>(select->windowClause)) {
        if (marked_construct(window->name) == nullptr && window->orderClause != NIL)
            return window;
    }
    return nullptr;
}

void lower_clause(Statement &statement, SelectStmt *select, Node *&marked) {
    FuncCall *marker = as_marker_call(marked, construct);
    if (marker == nullptr)
        return;
    const WindowDef *timeline = first_ordered_window(select);
    if (timeline == nullptr)
        ereport(ERROR, errcode(ERRCODE_WINDOWING_ERROR), errmsg("EMIT needs a named window with an ORDER BY"),
                errhint("Put WINDOW w AS (PARTITION BY key ORDER BY time) before it."),
                statement.position(marker->location));
    if (Node *condition = take_argument(marker, "condition")) {
        condition = deferred(statement, analyse_condition, condition);
        add_qualify_condition(select, has_boundary(marker) ? or_is_tick(condition) : condition);
    }
    marker->over = makeNode(WindowDef);
    marker->over->name = timeline->name;
    marker->over->frameOptions = FRAMEOPTION_DEFAULTS;
    marker->over->location = marker->location;
    marker->args = lappend(marker->args, copy_node(nth<SortBy>(timeline->orderClause, 0)->node));
    marked = deferred(statement, analyse_call, as_node(marker));
}

} // namespace

void mark_emit(Tokens &tokens, int at) {
    const Token next = tokens[at + 1];
    // Anywhere but after a WINDOW clause, the word may be an alias.
    const bool is_clause = tokens.clause(at - 1) == Clause::window || next.is_any({"events", "at"}) ||
                           window::Boundary::period_named(next.text).has_value() ||
                           (next.is("(") && tokens.clause(at - 1) != Clause::from);
    if (!is_clause || !tokens.starts_clause(at))
        return;
    tokens.mark_clause(at);
    ClauseReader(tokens, at).read();
}

void lower_emit(Statement &statement, Node *node) {
    auto *select = castNode(SelectStmt, node);
    bool has_one = false;
    for (const WindowDef *window : each<WindowDef>(list_copy(select->windowClause))) {
        if (!is_marker_name(window->name, construct) || list_length(window->orderClause) != 1)
            continue;
        if (std::exchange(has_one, true))
            ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("a SELECT can have only one EMIT"),
                    statement.position(window->location));
        lower_clause(statement, select, nth<SortBy>(window->orderClause, 0)->node);
    }
}

} // namespace feature_ext::dialect
