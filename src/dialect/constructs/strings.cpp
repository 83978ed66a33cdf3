// Strings in the other systems' quotes, and the backslashes in them.
#include "dialect/constructs/strings.h"
#include "dialect/actions.h"
#include "dialect/deferred.h"
#include "dialect/statement.h"
#include "dialect/tokens.h"

extern "C" {
#include <access/xact.h>
#include <catalog/namespace.h>
#include <utils/builtins.h>
}

namespace feature_ext::dialect {

// Backslashes in regular expressions. r'\d' has no escapes, and '\\d' is how Spark and BigQuery write it
// without.

namespace {

bool is_plain_string(const Tokens &tokens, int at) {
    const Token token = tokens[at];
    return (token.kind == TokenKind::string && token.text.front() == '\'') ||
           (token.kind == TokenKind::quoted_name && token.text.front() == '"' &&
            tokens.switches().double_quoted_strings);
}

void replace_prefixed(Tokens &tokens, int at) {
    tokens.replace(at, "");
    tokens.replace(at + 1, quote_literal_cstr(string_value(tokens, at + 1)));
}

char meaning_of_escape(char letter) {
    constexpr std::string_view letters = "\\nrt";
    constexpr std::string_view meanings = "\\\n\r\t";
    const size_t at = letters.find(letter);
    return at == std::string_view::npos ? '\0' : meanings[at];
}

// Any other backslash stays, so a pattern that is written for PostgreSQL works too.
void unescape_pattern(Tokens &tokens, int at) {
    if (is_escaped_pattern(tokens, at)) {
        char *text = string_value(tokens, at);
        char *end = text;
        for (const char *next = text; *next != '\0'; next++) {
            const char escaped = *next == '\\' ? meaning_of_escape(next[1]) : '\0';
            *end++ = escaped != '\0' ? escaped : *next;
            next += escaped != '\0' ? 1 : 0;
        }
        *end = '\0';
        tokens.replace(at, quote_literal_cstr(text));
    }
}

} // namespace

// PostgreSQL reads r'a' as a constant of type r.
void replace_raw_string(Tokens &tokens, int at) {
    if (is_raw_prefix(tokens, at) && is_plain_string(tokens, at + 1) &&
        !(IsTransactionState() && OidIsValid(TypenameGetTypid("r"))))
        replace_prefixed(tokens, at);
}

// As a whole argument, r"a" cannot be a column and its alias.
void replace_raw_argument(Tokens &tokens, int at) {
    if (is_raw_prefix(tokens, at) && tokens[at + 1].text.starts_with('"') &&
        tokens[at - 1].is_any({",", "("}) && tokens.clause(at) == Clause::none &&
        tokens[tokens.enclosing(at) - 1].kind == TokenKind::word)
        replace_prefixed(tokens, at);
}

void unescape_patterns(Tokens &tokens, int at) {
    unescape_pattern(tokens, at + 1);
    for (int part = at + 2; part < tokens.partner(at + 1); part = tokens.after(part))
        unescape_pattern(tokens, part);
}

// Filling in a template's parameter puts a space before the string. In r "a" the second is an alias.
bool is_raw_prefix(const Tokens &tokens, int at) {
    return tokens[at].is("r") && !tokens[at - 1].is(".") &&
           (tokens[at].text.end() == tokens[at + 1].text.begin() || tokens[at + 1].text.starts_with('\''));
}

bool is_escaped_pattern(const Tokens &tokens, int at) {
    if (!tokens.switches().escaped_patterns || !is_plain_string(tokens, at) ||
        tokens[at].text.find('\\') == std::string_view::npos)
        return false;
    const int function = tokens.enclosing(at) - 1;
    if (tokens[at - 1].is_any({"rlike", "regexp"}) ||
        (tokens[at - 1].is("(") && tokens[function].is_any({"rlike", "regexp"}) && tokens[at + 1].is(")")))
        return true;
    return tokens[at - 1].is(",") && (!tokens[function - 1].is(".") || tokens[function - 2].is("safe")) &&
           (tokens[function].is_any({"regexp", "regexp_contains", "regexp_count", "regexp_extract",
                                     "regexp_extract_all", "regexp_instr", "regexp_like", "regexp_replace",
                                     "regexp_substr", "rlike"}) ||
            (tokens[function].is("split") && tokens.switches().spark_syntax));
}

bool has_triple_quotes(std::string_view quoted) {
    return quoted.size() >= 6 && quoted[1] == quoted[0] && quoted[2] == quoted[0] &&
           quoted.ends_with(quoted.substr(0, 3));
}

char *string_value(const Tokens &tokens, int at) {
    const std::string_view quoted = tokens[at].text;
    return tokens.switches().double_quoted_strings && has_triple_quotes(quoted)
               ? pnstrdup(quoted.data() + 3, quoted.size() - 6)
               : unquote(quoted);
}

// Spark and BigQuery read '\n' as a line break, but a driver that writes a value into the text means a
// backslash and a letter. Either reading would be silently wrong for somebody, so such a string is refused.

namespace {

constexpr const char *escapes_message = "backslash escapes in ordinary strings are not supported";
constexpr const char *escapes_hint =
    "Write E'...' to have the escapes read, or r'...' to keep the backslashes.";

// Spark keeps LIKE's \_ and \%, and only in PostgreSQL can a string end with a lone backslash.
bool has_escape(std::string_view quoted) {
    for (size_t at = 0; at + 2 < quoted.size(); at++) {
        if (quoted[at] == '\\' && quoted[at + 1] != '_' && quoted[at + 1] != '%')
            return true;
    }
    return false;
}

} // namespace

// Raw strings and patterns have become E'...' by now.
void refuse_escapes_in_constant(Statement &statement, Node *node) {
    const auto *constant = castNode(A_Const, node);
    const char *value = string_in(node);
    if (value == nullptr || constant->location < 0 || strchr(value, '\\') == nullptr ||
        !statement.source.reading().standard_conforming_strings)
        return;
    Lexer lexer = statement.source.tokens_from(constant->location);
    const std::string_view text = lexer.next().text;
    // That is how drivers write binary values.
    const bool is_binary = lexer.next().is("::") && lexer.next().is("bytea");
    if (text.starts_with('\'') && has_escape(text) && !is_binary)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("%s", escapes_message),
                errhint("%s", escapes_hint), statement.position(constant->location));
}

void refuse_escapes_in_double_quotes(Tokens &tokens, int at) {
    if (tokens.switches().double_quoted_strings && tokens[at].text.starts_with('"') &&
        has_escape(tokens[at].text) && !is_raw_prefix(tokens, at - 1) && !is_escaped_pattern(tokens, at))
        tokens.fail(at, escapes_message, escapes_hint, ERRCODE_FEATURE_NOT_SUPPORTED);
}

// "x" is a string wherever an expression stands. Where only a name can, it is still a name, so the cursors
// and COPY statements that drivers write keep working.

namespace {

bool is_in_double_quotes(const Statement &statement, int location) {
    return location >= 0 && statement.source.parsed()[location] == '"' &&
           statement.source.edit_at(location) == nullptr;
}

} // namespace

// What PostgreSQL's parser cannot carry as a name has to become a string beforehand.
void replace_quoted_token(Tokens &tokens, int at) {
    if (tokens[at].text.front() != '"' || is_escaped_pattern(tokens, at))
        return;
    const char *text = string_value(tokens, at);
    const bool follows_keyword =
        tokens[at - 1].is_any({"date", "time", "timestamp", "datetime", "interval"}) &&
        !tokens[at - 2].is(".");
    if (*text == '\0' || strlen(text) >= NAMEDATALEN || follows_keyword || has_triple_quotes(tokens[at].text))
        tokens.replace(at, quote_literal_cstr(text));
}

void read_quoted_reference(Statement &statement, Node *node) {
    const char *name = bare_name(node);
    const int location = castNode(ColumnRef, node)->location;
    if (name != nullptr && is_in_double_quotes(statement, location))
        replace_expression(statement, node, string_constant(name, location));
}

// A default cannot name a column.
void read_quoted_default(Statement &statement, Node *node) {
    for (Constraint *constraint : each<Constraint>(castNode(ColumnDef, node)->constraints)) {
        const char *name = constraint->contype == CONSTR_DEFAULT ? bare_name(constraint->raw_expr) : nullptr;
        const int location = exprLocation(constraint->raw_expr);
        if (name != nullptr && is_in_double_quotes(statement, location))
            constraint->raw_expr = string_constant(name, location);
    }
}

// Drivers add RETURNING "id" to learn a generated key, and neither system has RETURNING.
void restore_returned_names(Statement & /*statement*/, Node *node) {
    for (ResTarget *target : each<ResTarget>(returning_targets(node))) {
        Node *content = deferred_content(target->val);
        if (const char *name = content != nullptr ? string_in(content) : nullptr)
            castNode(ColumnRef, target->val)->fields = list_of(makeString(pstrdup(name)));
    }
}

} // namespace feature_ext::dialect
