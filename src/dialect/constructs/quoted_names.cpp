// `name`, and the table names `project.dataset.table`, `project:dataset.table` and [project:dataset.table].
// All fold to lower case. The project is dropped, and the dataset is the schema.
#include "dialect/actions.h"
#include "dialect/lookup.h"
#include "dialect/statement.h"
#include "dialect/tokens.h"

extern "C" {
#include <parser/scansup.h>
#include <utils/builtins.h>
}

namespace feature_ext::dialect {
namespace {

const char *folded_name(const Tokens &tokens, int at, std::string_view name) {
    if (name.empty())
        tokens.fail(at, "quoted name has an empty part",
                    "Write `name`, `dataset.table` or `project.dataset.table`.");
    // Always in quotes, or else a keyword that is not reserved could act as one.
    const char *quoted =
        quote_identifier(downcase_identifier(name.data(), static_cast<int>(name.size()), false, false));
    return *quoted == '"' ? quoted : psprintf("\"%s\"", quoted);
}

const char *table_name(const Tokens &tokens, int at, std::string_view path) {
    path.remove_prefix(path.rfind(':') + 1);
    const size_t dot = path.rfind('.');
    const char *table = folded_name(tokens, at, path.substr(dot + 1));
    if (dot == std::string_view::npos)
        return table;
    path = path.substr(0, dot);
    return psprintf("%s.%s", folded_name(tokens, at, path.substr(path.rfind('.') + 1)), table);
}

std::string_view text_between(const Token &first, const Token &last) {
    return {first.text.begin(), last.text.end()};
}

// PostgreSQL allows backticks in the names of operators.
bool starts_operator(const Tokens &tokens, int at) {
    const Token previous = tokens[at - 1];
    const bool is_joined = previous.kind == TokenKind::op && previous.text.end() == tokens[at].text.begin();
    return has_operator(
        Lexer(text_between(is_joined ? previous : tokens[at], tokens[at]), {true, false}).next().text);
}

bool is_part(const Tokens &tokens, int at) {
    return tokens[at].kind == TokenKind::backtick_name || tokens[at].kind == TokenKind::word;
}

// The project is dropped, so a comparison of two projects' tables would compare one table with itself.
void refuse_second_project(const Tokens &tokens, int at) {
    const auto split = [&](int name) {
        const std::string_view path = tokens[name].text;
        const size_t end =
            std::ranges::count_if(path, [](char byte) { return byte == '.' || byte == ':'; }) == 2
                ? path.find_first_of(".:")
                : 0;
        return std::pair(path.substr(0, end), path.substr(end + 1));
    };
    const auto [project, table] = split(at);
    for (int before = at - 1; !project.empty() && before >= 0 && !tokens[before].is(";"); before--) {
        CHECK_FOR_INTERRUPTS();
        if (tokens[before].kind != TokenKind::backtick_name)
            continue;
        if (const auto [other_project, other_table] = split(before);
            other_table == table && !other_project.empty() && other_project != project)
            tokens.fail(at, "tables of two projects have the same dataset and name",
                        "Projects are ignored. Put one of the tables in another schema.",
                        ERRCODE_AMBIGUOUS_ALIAS);
    }
}

constexpr const char *unterminated = "unterminated name in backticks";
constexpr const char *unterminated_hint = "The name must end on the line where it starts.";

} // namespace

void replace_backticks(Tokens &tokens, int at) {
    if (starts_operator(tokens, at))
        return;
    if (!tokens.starts_table_name(at))
        return tokens.replace(at, folded_name(tokens, at, unquote(tokens[at].text)));

    refuse_second_project(tokens, at);
    // The name may be quoted part by part.
    StringInfoData path;
    initStringInfo(&path);
    appendStringInfoString(&path, unquote(tokens[at].text));
    int last = at;
    for (; tokens[last + 1].is(".") && is_part(tokens, last + 2); last += 2) {
        const Token part = tokens[last + 2];
        appendStringInfo(&path, ".%s",
                         part.kind == TokenKind::word ? pnstrdup(part.text.data(), part.text.size())
                                                      : unquote(part.text));
    }
    tokens.replace(at, last, table_name(tokens, at, path.data));
}

void refuse_lone_backtick_token(Tokens &tokens, int at) {
    if (!has_operator("`"))
        tokens.fail(at, unterminated, unterminated_hint);
}

// PostgreSQL's parser may have taken the backtick for an operator.
void refuse_lone_backtick_operator(Statement &statement, Node *node) {
    const auto *expression = castNode(A_Expr, node);
    if (list_length(expression->name) == 1 && strcmp(strVal(linitial(expression->name)), "`") == 0 &&
        !has_operator("`"))
        ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("%s", unterminated),
                errhint("%s", unterminated_hint), statement.position(expression->location));
}

void replace_bracketed_table_name(Tokens &tokens, int at) {
    const int close = tokens.partner(at);
    if (close == Tokens::none || !tokens.starts_table_name(at))
        return;
    const std::string_view text = text_between(tokens[at], tokens[close]);
    const std::string_view path = text.substr(1, text.size() - 2);
    if (std::ranges::none_of(path, [](char byte) { return byte == '[' || byte == ' ' || byte == '\n'; }))
        tokens.replace(at, close, table_name(tokens, at, path));
}

// my-project.dataset.table needs no backticks.
void replace_dashed_table_name(Tokens &tokens, int at) {
    if (!tokens.starts_table_name(at - 1) || tokens[at - 1].kind != TokenKind::word ||
        tokens[at - 1].text.end() != tokens[at].text.begin())
        return;
    int last = at;
    while (tokens[last].text.end() == tokens[last + 1].text.begin() &&
           (tokens[last + 1].is_any({"-", "."}) || tokens[last + 1].kind == TokenKind::word ||
            tokens[last + 1].kind == TokenKind::number ||
            tokens[last + 1].kind == TokenKind::suffixed_number))
        last++;
    if (const std::string_view path = text_between(tokens[at - 1], tokens[last]);
        std::ranges::count(path, '.') == 2)
        tokens.replace(at - 1, last, table_name(tokens, at - 1, path));
}

void drop_project(Statement & /*statement*/, Node *node) {
    castNode(RangeVar, node)->catalogname = nullptr;
}

} // namespace feature_ext::dialect
