#include "dialect/tokens.h"

#include "dialect/markers.h"
#include "dialect/pipeline.h"

#include <tuple>

extern "C" {
#include <common/keywords.h>
#include <parser/scansup.h>
}

namespace feature_ext::dialect {
namespace {

int keyword_category(const Token &token) {
    std::array<char, NAMEDATALEN> word{};
    if (token.kind != TokenKind::word || token.text.size() >= word.size())
        return UNRESERVED_KEYWORD;
    std::ranges::copy(token.text, word.begin());
    const int keyword = ScanKeywordLookup(word.data(), &ScanKeywords);
    return keyword < 0 ? UNRESERVED_KEYWORD : ScanKeywordCategories[keyword];
}

bool is_reserved_value(const Token &token) {
    return token.is_any({"null", "true", "false", "current_date", "current_time", "current_timestamp",
                         "localtime", "localtimestamp", "current_user", "session_user", "user",
                         "current_schema"});
}

bool starts_closing_clause(const Token &token, const Token &next) {
    return token.is_any(
               {"order", "limit", "offset", "fetch", "for", "union", "intersect", "except", "returning"}) ||
           (token.is("on") && next.is("conflict")) ||
           (token.is("with") && next.is_any({"no", "data", "check", "local", "cascaded"}));
}

bool is_column_named_as_clause(const Tokens &tokens, int at) {
    return tokens[at].is_any({"order", "group", "limit", "offset", "window", "returning"}) &&
           (tokens.stands_as_name(at) || tokens[at + 1].is_any({",", "from"}));
}

} // namespace

Tokens::Tokens(const StatementText &source, const Switches &switches) : source_(source), switches_(switches) {
    Lexer lexer = source.typed_tokens();
    for (Token token = lexer.next(); token.kind != TokenKind::end; token = lexer.next()) {
        CHECK_FOR_INTERRUPTS();
        entries_.push_back({.begin = static_cast<int>(lexer.offset_of(token)),
                            .length = static_cast<int>(token.text.size()),
                            .kind = token.kind});
    }
    end_.begin = static_cast<int>(source.typed().size());
    pair_brackets();
    find_clauses();
}

Token Tokens::operator[](int at) const {
    const Entry &token = entry(at);
    return {token.kind, source_.typed().substr(token.begin, token.length)};
}

int Tokens::after(int at) const {
    return std::max(at, partner(at)) + 1;
}

void Tokens::pair_brackets() {
    int open = none;
    int depth = 0;
    for (int at = 0; at < count(); at++) {
        const Token token = (*this)[at];
        if (open != none && token.is((*this)[open].is("(") ? ")" : "]")) {
            entries_[at].partner = open;
            entries_[open].partner = at;
            entries_[open].opens_query = holds_query(open);
            open = enclosing(open);
            depth--;
        }
        entries_[at].enclosing = open;
        if (token.is_any({"(", "["})) {
            open = at;
            if (++depth > deepest_nesting)
                ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
                        errmsg("brackets are nested more than %d deep", deepest_nesting),
                        errhint("Name some of the subqueries in a WITH clause."),
                        errposition(source_.typed_position(entry(at).begin)));
        }
    }
}

bool Tokens::holds_query(int open) const {
    if (!(*this)[open].is("("))
        return false;
    if (opens_query(open + 1))
        return (*this)[after(open + 1)].is_any(
            {")", "union", "intersect", "except", "order", "limit", "offset", "fetch", "for"});
    return (*this)[open + 1].is_any({"select", "with", "values", "table"});
}

void Tokens::find_clauses() {
    struct BracketLevel {
        Clause clause = Clause::none;
        bool in_statement = false; // unlike the brackets of extract(... FROM ...)
    };
    Vector<BracketLevel> levels(1);
    for (int at = 0; at < count(); at++) {
        CHECK_FOR_INTERRUPTS();
        const Token token = (*this)[at];
        Entry &current = entries_[at];
        if (current.partner != none && current.partner < at)
            levels.pop_back();
        BracketLevel &level = levels.back();
        if (const std::optional<Clause> started = clause_started_by(at, level.clause, level.in_statement)) {
            current.starts_clause = true;
            level = {*started, !token.is(";")};
        }
        current.clause = level.clause;
        current.starts_from_item =
            level.clause == Clause::from && !current.starts_clause && follows_from_keyword(at);
        if (token.is_any({"(", "["})) {
            const bool holds_join = current.starts_from_item && !current.opens_query && token.is("(");
            levels.push_back({holds_join ? Clause::from : Clause::none});
        }
    }
}

std::optional<Clause> Tokens::clause_started_by(int at, Clause current, bool in_statement) const {
    const Token token = (*this)[at];
    const Token previous = (*this)[at - 1];
    const Token next = (*this)[at + 1];
    if (token.is(";"))
        return Clause::none;
    if (token.kind != TokenKind::word || previous.is("."))
        return std::nullopt;
    if (token.is("select"))
        return Clause::select;
    if (token.is_any({"update", "delete", "merge"}) && !in_statement)
        return Clause::other;
    if (previous.is("as") || !in_statement || is_column_named_as_clause(*this, at))
        return std::nullopt;
    if ((token.is("from") && !previous.is("distinct")) || (token.is("using") && current == Clause::other))
        return Clause::from;
    if (token.is("order") && current == Clause::from && orders_last_join(at))
        return std::nullopt;
    if (token.is("offset") && previous.is("with"))
        return std::nullopt;
    if (token.is("where"))
        return Clause::where;
    if (token.is("group") && next.is("by"))
        return Clause::group;
    if (token.is("having"))
        return Clause::having;
    if (starts_closing_clause(token, next))
        return Clause::other;

    // The dialect's own clauses become windows.
    const bool is_window =
        token.is("window") || std::ranges::any_of(pipeline.fallback_token_rules, [&](const TokenRule &rule) {
            return rule.starts_clause && rule.is_triggered_by(token, switches_) && current != Clause::other &&
                   ends_operand(at - 1) && starts_operand(at + 1);
        });
    return is_window ? std::optional(Clause::window) : std::nullopt;
}

// LAST JOIN t ORDER BY ... ON ...
bool Tokens::orders_last_join(int at) const {
    int before = at - 1;
    while (before > 0 && !entry(before).starts_clause && !(*this)[before].is_any({"join", "on", ","}))
        before = (partner(before) == none ? before : std::min(before, partner(before))) - 1;
    return (*this)[before].is("join") && (*this)[before - 1].is("last") && ends_operand(before - 2);
}

bool Tokens::follows_from_keyword(int at) const {
    return entry(at - 1).starts_clause || (*this)[at - 1].is_any({",", "join", "lateral", "using", "("});
}

bool Tokens::starts_table_name(int at) const {
    const Token previous = (*this)[at - 1];
    return starts_from_item(at) ||
           previous.is_any(
               {"into", "update", "table", "view", "exists", "truncate", "copy", "only", "references"}) ||
           (previous.is_any({"insert", "delete", "merge"}) && starts_statement(at - 1)) ||
           (previous.is(",") && (*this)[0].is_any({"drop", "truncate"})) ||
           (previous.is("on") && (*this)[1].is_any({"index", "unique"}) && (*this)[0].is("create"));
}

bool Tokens::has_qualifier(std::string_view word) const {
    for (int at = 0; at < count(); at++) {
        CHECK_FOR_INTERRUPTS();
        if ((*this)[at].is(word) && (*this)[at + 1].is(".") && !(*this)[at - 1].is("."))
            return true;
    }
    return false;
}

bool Tokens::is_reserved(int at) const {
    const int category = keyword_category((*this)[at]);
    return (category == RESERVED_KEYWORD || category == TYPE_FUNC_NAME_KEYWORD) && !(*this)[at - 1].is(".") &&
           !entry(at).quoted;
}

bool Tokens::is_name(int at) const {
    const TokenKind kind = entry(at).kind;
    if (kind == TokenKind::word)
        return entry(at).quoted || (!is_reserved(at) && !entry(at).replaced);
    return kind == TokenKind::quoted_name || kind == TokenKind::backtick_name;
}

bool Tokens::ends_operand(int at) const {
    const Token token = (*this)[at];
    switch (token.kind) {
    case TokenKind::end:
    case TokenKind::op:
        return false;
    case TokenKind::punctuation:
        return token.is_any({")", "]"});
    case TokenKind::word:
        if (is_reserved(at))
            return is_reserved_value(token) || token.is_any({"end", "isnull", "notnull"}) ||
                   (token.is("all") && (*this)[at - 1].is("by"));
        return !token.is_any({"by", "between", "over"});
    default:
        return true;
    }
}

bool Tokens::starts_operand(int at) const {
    const Token token = (*this)[at];
    switch (token.kind) {
    case TokenKind::end:
        return false;
    case TokenKind::op:
    case TokenKind::punctuation:
        return token.is_any({"(", "+", "-", "~"});
    case TokenKind::word:
        return !is_reserved(at) || is_reserved_value(token) ||
               token.is_any({"not", "case", "cast", "array"}) ||
               (token.is_any({"left", "right"}) && (*this)[at + 1].is("("));
    default:
        return true;
    }
}

bool Tokens::stands_as_name(int at) const {
    const Token previous = (*this)[at - 1];
    const Token next = (*this)[at + 1];
    const bool follows_operator =
        previous.kind == TokenKind::op && (!previous.is("*") || ends_operand(at - 2));
    const bool is_awaited =
        follows_operator ||
        previous.is_any({",",      "(",       "[",    "select", "distinct", "by",  "where",
                         "having", "qualify", "on",   "and",    "or",       "not", "between",
                         "case",   "when",    "then", "else",   "with",     "set"});
    const bool is_whole =
        next.kind == TokenKind::end || next.kind == TokenKind::op ||
        next.is_any({",",         ")",      "[",      "]",       ";",      "::",    "as",    "from",
                     "where",     "group",  "having", "qualify", "window", "order", "limit", "union",
                     "intersect", "except", "and",    "or",      "not",    "is",    "in",    "like",
                     "between",   "asc",    "desc",   "nulls",   "when",   "then",  "else",  "end",
                     "join",      "left",   "right",  "inner",   "full",   "cross", "rows",  "range"});
    return next.is(".") || (is_awaited && is_whole);
}

void Tokens::apply(const TokenRule &rule) {
    rule_ = &rule;
    for (int at = 0; at < count(); at++) {
        CHECK_FOR_INTERRUPTS();
        if (!entries_[at].replaced && rule.is_triggered_by((*this)[at], switches_))
            rule.apply(*this, at);
    }
}

void Tokens::add_edit(int begin, int end, Anchor anchor, const char *text) {
    // What was opened last is closed first.
    const int order = static_cast<int>(edits_.size()) * (anchor == Anchor::after_token ? -1 : 1);
    edits_.push_back({{begin, end, text, rule_->construct, rule_->is_foreign}, anchor, order});
}

void Tokens::replace(int at, const char *text) {
    if (entry(at).kind == TokenKind::end || entry(at).replaced)
        return;
    entries_[at].replaced = true;
    add_edit(entry(at).begin, entry(at).begin + entry(at).length, Anchor::instead_of_token, text);
}

void Tokens::replace(int first, int last, const char *text) {
    for (int at = first; at <= last; at++)
        replace(at, at == first ? text : "");
}

void Tokens::quote(int at) {
    if (entry(at).kind != TokenKind::word || entry(at).replaced)
        return;
    replace(at,
            psprintf("\"%s\"", downcase_identifier((*this)[at].text.data(), entry(at).length, false, false)));
    entries_[at].quoted = true;
}

void Tokens::remove(int first, int last) {
    const int begin = entry(first).begin;
    const int end = entry(last).begin + entry(last).length;
    std::erase_if(edits_, [&](const AnchoredEdit &one) {
        return one.anchor == Anchor::after_token ? begin < one.edit.begin && one.edit.begin <= end
                                                 : begin <= one.edit.begin && one.edit.begin < end;
    });
    for (int at = first; at <= last; at++)
        entries_[at].replaced = false;
    replace(first, last, "");
}

int Tokens::end_of_statement(int at) const {
    while (at < count() && !(*this)[at].is(";"))
        at = after(at);
    return at;
}

void Tokens::insert_before(int at, const char *text) {
    add_edit(entry(at).begin, entry(at).begin, Anchor::before_token, text);
}

void Tokens::insert_after(int at, const char *text) {
    const int end = entry(at).begin + entry(at).length;
    add_edit(end, end, Anchor::after_token, text);
}

int Tokens::end_of_clause(int keyword) const {
    int end = keyword + 1;
    while (end < count() && !starts_clause(end) && enclosing(end) == enclosing(keyword))
        end = after(end);
    return end;
}

void Tokens::mark_clause(int at) {
    if (!starts_clause(at))
        return;
    const int end = end_of_clause(at);
    replace(at, psprintf("%s %s AS (ORDER BY", clause(at - 1) == Clause::window ? "," : "WINDOW",
                         quoted_marker(rule_->construct)));
    // Right after the last token it could precede what other rules put there. The line break ends a comment.
    insert_before(end, "\n)");
    if ((*this)[end].is("window"))
        replace(end, ",");
}

void Tokens::fail(int at, const char *message, const char *hint, int code) const {
    ereport(ERROR, errcode(code), errmsg("%s", message), errhint("%s", hint),
            errposition(source_.typed_position(entry(at).begin)));
    pg_unreachable();
}

Vector<Edit> Tokens::edits() const {
    Vector<AnchoredEdit> anchored = edits_;
    std::ranges::sort(anchored, {}, [](const AnchoredEdit &one) {
        return std::tuple(one.edit.begin, one.anchor, one.order);
    });
    Vector<Edit> edits;
    for (const AnchoredEdit &one : anchored)
        edits.push_back(one.edit);
    return edits;
}

} // namespace feature_ext::dialect
