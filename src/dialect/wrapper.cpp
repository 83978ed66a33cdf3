#include "dialect/wrapper.h"

#include "dialect/blocks.h"

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <utility>

namespace feature_ext::dialect {
namespace {

constexpr std::string_view label_prefix = "feature_ext.query ";

// The length of a dollar quote's tag that cannot occur in the text: one more than the longest run of q's
// after a $.
size_t tag_length(std::string_view text) {
    size_t longest = 0;
    for (size_t dollar = text.find('$'); dollar != std::string_view::npos;
         dollar = text.find('$', dollar + 1))
        longest =
            std::max(longest, std::min(text.find_first_not_of('q', dollar + 1), text.size()) - dollar - 1);
    return longest + 1;
}

void append(kernels::Vector<char> &output, std::initializer_list<std::string_view> pieces) {
    for (const std::string_view piece : pieces)
        output.insert(output.end(), piece.begin(), piece.end());
}

// PostgreSQL's own SET is never wrapped, since some settings must come before the first snapshot.
bool sets_foreign_name(const Token &name, const Token &next) {
    return name.is_any({"@@", "("}) || (name.is("spark") && next.is(".")) ||
           (name.kind == TokenKind::word && next.is("=") && !is_setting(name.text));
}

// Whether the last part of a comment's column name has capitals that PostgreSQL would fold. Other comments
// need nothing of the dialect, and keep PostgreSQL's quotes.
bool ends_in_folded_name(Lexer &lexer) {
    Token name = lexer.next();
    while (lexer.next().is("."))
        name = lexer.next();
    return name.kind == TokenKind::word &&
           std::ranges::any_of(name.text, [](char letter) { return letter >= 'A' && letter <= 'Z'; });
}

} // namespace

bool starts_deployment_statement(const Token &first, const Token &second) {
    return first.is("deploy") ||
           (first.is_any({"show", "drop"}) && second.is_any({"deployment", "deployments"}));
}

// A construct that is a new kind of statement adds its keyword here.
bool may_need_dialect(std::string_view statement) {
    if (starts_block(statement))
        return true;
    // No statement of PostgreSQL's has a # among its leading keywords.
    Lexer lexer(statement, {.zetasql_comments = true});
    const Token first = lexer.next();
    Token second = lexer.next();
    if (first.is("set"))
        return sets_foreign_name(second, lexer.next());
    // Only a call of one of the extension's procedures, with no schema, needs the dialect to find it.
    if (first.is("call"))
        return second.is_any({"run_template", "wait_for_query"}) && lexer.next().is("(");
    if (starts_deployment_statement(first, second))
        return true;
    if (first.is("create") && second.is("database")) {
        const Token name = lexer.next();
        const Token after = lexer.next();
        return after.kind == TokenKind::end || after.is(";") || (name.is("if") && after.is("not"));
    }
    if (first.is_any({"create", "alter", "drop"})) {
        bool is_temporary = false;
        while (second.is_any({"or", "replace", "global", "local", "temp", "temporary", "unlogged",
                              "recursive", "materialized"}))
            is_temporary = std::exchange(second, lexer.next()).is_any({"temp", "temporary"});
        if (is_temporary && second.is("function"))
            return true;
        return second.is_any({"table", "view"}) || (first.is("create") && second.is_any({"unique", "index"}));
    }
    if (first.is("comment") && second.is("on"))
        return lexer.next().is("column") && ends_in_folded_name(lexer);
    if (first.is("prepare") && second.is("transaction")) {
        const Token third = lexer.next();
        return third.is("as") || third.is("(");
    }
    return first.is_any({"select", "with", "values", "table", "(", "insert", "update", "delete", "merge",
                         "explain", "declare", "copy", "prepare", "truncate", "use"});
}

void append_wrapper(kernels::Vector<char> &output, std::string_view statement, const ReadOptions &reading) {
    const size_t length = tag_length(statement);
    append(output, {"SELECT $"});
    output.insert(output.end(), length, 'q');
    append(output, {"$", statement, "$"});
    output.insert(output.end(), length, 'q');
    append(output, {"$ AS \"", wrapper_label(reading).data(), "\""});
}

WrapperLabel wrapper_label(const ReadOptions &reading) {
    WrapperLabel label{};
    char *end = label.data();
    for (const std::string_view piece :
         std::initializer_list<std::string_view>{label_prefix, switches_of(reading.dialect).name,
                                                 reading.standard_conforming_strings ? " s " : " e "})
        end = std::ranges::copy(piece, end).out;
    std::to_chars(end, &label.back(), reading.characters_before);
    return label;
}

std::optional<ReadOptions> read_wrapper_label(std::string_view label) {
    if (!label.starts_with(label_prefix))
        return std::nullopt;
    label.remove_prefix(label_prefix.size());
    const std::string_view name = label.substr(0, label.find(' '));
    const std::optional<Dialect> dialect = dialect_named(name);
    label.remove_prefix(name.size());
    if (!dialect || !(label.starts_with(" s ") || label.starts_with(" e ")))
        return std::nullopt;

    ReadOptions reading{*dialect, label[1] == 's'};
    const auto [end, error] = std::from_chars(label.begin() + 3, label.end(), reading.characters_before);
    if (error != std::errc() || end != label.end())
        return std::nullopt;
    return reading;
}

} // namespace feature_ext::dialect
