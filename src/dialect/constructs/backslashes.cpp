// Spark and BigQuery read '\n' as a line break, but a driver that writes a value into the text means a
// backslash and a letter. Either reading would be silently wrong for somebody, so such a string is refused.
#include "dialect/constructs/raw_strings.h"
#include "dialect/statement.h"

namespace feature_ext::dialect {
namespace {

constexpr const char *message = "backslash escapes in ordinary strings are not supported";
constexpr const char *hint = "Write E'...' to have the escapes read, or r'...' to keep the backslashes.";

// Spark keeps LIKE's \_ and \%, and only in PostgreSQL can a string end with a lone backslash.
bool has_escape(std::string_view quoted) {
    for (size_t at = 0; at + 2 < quoted.size(); at++) {
        if (quoted[at] == '\\' && quoted[at + 1] != '_' && quoted[at + 1] != '%')
            return true;
    }
    return false;
}

// Raw strings and patterns have become E'...' by now.
void check_constant(Statement &statement, Node *node) {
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
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("%s", message), errhint("%s", hint),
                statement.position(constant->location));
}

void check_double_quotes(Tokens &tokens, int at) {
    if (tokens.switches().double_quoted_strings && tokens[at].text.starts_with('"') &&
        has_escape(tokens[at].text) && !is_raw_prefix(tokens, at - 1) && !is_escaped_pattern(tokens, at))
        tokens.fail(at, message, hint, ERRCODE_FEATURE_NOT_SUPPORTED);
}

const Registered<TreeRule> constant_rule({.node = T_A_Const,
                                          .only_with = &Switches::escaped_patterns,
                                          .comes_first = true,
                                          .apply = check_constant});
const Registered<TokenRule> double_quotes_rule({.construct = "string in double quotes",
                                                .trigger_kind = TokenKind::quoted_name,
                                                .when = TokenRule::When::always,
                                                .only_with = &Switches::escaped_patterns,
                                                .apply = check_double_quotes});

} // namespace
} // namespace feature_ext::dialect
