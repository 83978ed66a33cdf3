#include "dialect/names/keywords.h"

#include "dialect/actions.h"
#include "dialect/deferred.h"
#include "dialect/parse.h"
#include "dialect/tokens.h"
#include "pg/names.h"

namespace feature_ext::dialect {
namespace {

// No keyword of this list has a use of its own next to a table in FROM.
bool is_free_in_from(const Token &word) {
    return word.is_any({"analyse",    "analyze",  "authorization", "binary",     "both",       "check",
                        "collation",  "column",   "concurrently",  "constraint", "deferrable", "foreign",
                        "freeze",     "grant",    "initially",     "leading",    "placing",    "primary",
                        "references", "trailing", "unique",        "user",       "variadic",   "verbose"});
}

bool is_free(const Token &word) {
    return is_free_in_from(word) ||
           word.is_any({"asc",     "asymmetric", "desc",   "do",    "end",      "full",      "group",
                        "ilike",   "inner",      "isnull", "left",  "limit",    "natural",   "notnull",
                        "offset",  "only",       "order",  "outer", "overlaps", "returning", "right",
                        "similar", "symmetric",  "table",  "to",    "window"});
}

bool names_new_column(const Tokens &tokens, int at) {
    return tokens[0].is("create") && tokens[at - 1].is_any({"(", ","}) && tokens.clause(at) == Clause::none &&
           tokens.clause(tokens.enclosing(at)) == Clause::none && tokens.is_name(at + 1) &&
           !tokens[at].is_any({"constraint", "table"}) && !tokens[at + 1].is("key");
}

// PostgreSQL wants AS before these, since each could go on with the expression.
bool is_bare_alias(const Tokens &tokens, int at) {
    const Token previous = tokens[at - 1];
    const Token next = tokens[at + 1];
    const bool ends_target =
        next.kind == TokenKind::end || next.is_any({",", ")"}) || tokens.starts_clause(at + 1);
    if (tokens.clause(at) != Clause::select || !tokens.ends_operand(at - 1) || !ends_target)
        return false;
    if (tokens[at].is_any({"year", "month", "day", "hour", "minute", "second"}))
        return !previous.is("interval") &&
               (previous.kind != TokenKind::string || !tokens[at - 2].is("interval"));
    if (tokens[at].is_any({"char", "character", "precision", "varying"}))
        return !previous.is_any({"bit", "char", "character", "double", "national", "nchar"});
    return tokens[at].is_any({"filter", "grant", "group", "limit", "offset", "order", "overlaps", "returning",
                              "to", "window", "within", "without"});
}

// The defaults and constraints of a table are in no clause.
bool is_in_query(const Tokens &tokens, int at) {
    while (at != Tokens::none && tokens.clause(at) == Clause::none)
        at = tokens.enclosing(at);
    return at != Tokens::none;
}

} // namespace

void make_keyword_a_name(Tokens &tokens, int at) {
    const Token word = tokens[at];
    if (tokens[at - 1].is("."))
        return;
    if (is_bare_alias(tokens, at))
        return tokens.insert_before(at, "AS");
    if (!is_free(word) || (word.is_any({"both", "leading", "trailing"}) && tokens[at - 2].is("trim")))
        return;
    const bool is_in_from = tokens.clause(at) == Clause::from && is_free_in_from(word) &&
                            (tokens.starts_from_item(at) || tokens.ends_operand(at - 1));
    const bool follows_as = tokens[at - 1].is("as") && !(word.is("table") && tokens.is_name(at + 1));
    if (tokens.stands_as_name(at) || is_in_from || follows_as || names_new_column(tokens, at))
        tokens.quote(at);
}

// PostgreSQL accepts the word as a value. As a name it gets that value only if there is no such column.
void prefer_column(Tokens &tokens, int at) {
    if (is_in_query(tokens, at) && !tokens[at - 1].is(".") && !tokens[at + 1].is("("))
        tokens.quote(at);
}

// The dialects have their own rules for the current time, so those words stay keywords unless the statement
// itself makes such a column.
void prefer_alias(Tokens &tokens, int at) {
    if (!tokens[at - 1].is("as") || tokens.clause(at) != Clause::select)
        return;
    for (int use = 0; use < tokens.count(); use++) {
        CHECK_FOR_INTERRUPTS();
        const bool is_beside =
            tokens.enclosing(use) == tokens.enclosing(at) && tokens.clause(use) == Clause::select;
        if (!is_beside && tokens[use].kind == TokenKind::word &&
            same_name(token_text(tokens[use]), token_text(tokens[at])))
            prefer_column(tokens, use);
    }
}

// In SELECT a isnull, the other systems see an alias.
void take_as_alias(Tokens &tokens, int at) {
    if (tokens.clause(at) == Clause::select && tokens.ends_operand(at - 1) &&
        (tokens[at + 1].is(",") || tokens.starts_clause(at + 1) || tokens.ends_statement(at)))
        tokens.quote(at);
}

Node *value_of_keyword(Statement &statement, ParseState *state, const ColumnRef *reference) {
    const char *word = bare_name(as_node(reference));
    if (word == nullptr || !statement.source.is_written_by(keyword_value_construct, reference->location))
        return nullptr;
    // Of the other systems only Spark has this value, so beside a table the word is a column that is missing.
    if (strcmp(word, "user") == 0 && state->p_namespace != NIL && statement.switches->names_ignore_case &&
        !statement.switches->spark_syntax)
        return nullptr;
    const auto *select = castNode(
        SelectStmt, nth<RawStmt>(parse_plain(psprintf("SELECT %s", word), true, Notices::suppress), 0)->stmt);
    Node *value = nth<ResTarget>(select->targetList, 0)->val;
    // Before version 16, system_user is no keyword.
    return IsA(value, ColumnRef) ? nullptr : analyse_expression(state, value);
}

} // namespace feature_ext::dialect
