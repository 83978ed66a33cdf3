#include "relay/splitter.h"

#include "dialect/blocks.h"
#include "dialect/lexer.h"
#include "dialect/wrapper.h"

namespace feature_ext::relay {
namespace {

using dialect::Lexer;
using dialect::Token;
using dialect::TokenKind;

Token next_token(Lexer &lexer) {
    kernels::check_interrupts();
    return lexer.next();
}

bool creates_routine(const Token &first, Lexer rest) {
    if (!first.is("create"))
        return false;
    Token token = rest.next();
    if (token.is("or") && rest.next().is("replace"))
        token = rest.next();
    return token.is("function") || token.is("procedure");
}

// Follows the constructs that hold statements of their own, inside which a semicolon ends nothing: a rule's
// parentheses, and a routine's BEGIN ATOMIC.
class Nesting {
public:
    bool is_open() const { return parentheses_ > 0 || bodies_ > 0; }

    void advance(const Token &token, const Lexer &rest) {
        if (at_start_) {
            // A body's END comes where a statement would, which the END of a CASE never does.
            if (bodies_ > 0 && token.is("end"))
                bodies_--;
            in_routine_head_ = creates_routine(token, rest);
            at_start_ = false;
        }
        if (token.is("(")) {
            parentheses_++;
        } else if (parentheses_ > 0) {
            parentheses_ -= token.is(")") ? 1 : 0;
        } else if (in_routine_head_ && previous_.is("begin") && token.is("atomic")) {
            bodies_++;
            at_start_ = true;
        } else {
            at_start_ = token.is(";");
        }
        previous_ = token;
    }

private:
    size_t parentheses_ = 0;
    size_t bodies_ = 0;
    bool at_start_ = true;
    bool in_routine_head_ = false;
    Token previous_;
};

size_t first_statement_size(Lexer lexer) {
    for (Nesting nesting;;) {
        const Token token = next_token(lexer);
        if (token.kind == TokenKind::end || (token.is(";") && !nesting.is_open()))
            return lexer.offset_of(token);
        nesting.advance(token, lexer);
    }
}

bool is_blank(Lexer lexer) {
    return lexer.next().kind == TokenKind::end;
}

bool has_token_at(Lexer lexer, size_t offset) {
    Token token = next_token(lexer);
    while (lexer.offset_of(token) < offset)
        token = next_token(lexer);
    return lexer.offset_of(token) == offset;
}

} // namespace

std::optional<kernels::Vector<SplitStatement>>
split_statements(std::string_view text, bool standard_conforming_strings, bool zetasql_comments) {
    const dialect::LexerOptions native{standard_conforming_strings, false};
    const dialect::LexerOptions foreign{standard_conforming_strings, true, zetasql_comments};
    const dialect::LexerOptions commented{standard_conforming_strings, false, zetasql_comments};
    kernels::Vector<SplitStatement> statements;
    while (!text.empty()) {
        // Each statement is cut by the rules of the lexer that will read it.
        const bool is_foreign = dialect::may_need_dialect(text);
        if (const size_t blanks = is_foreign ? 0 : text.size() - Lexer(text, commented).rest().size();
            zetasql_comments && !is_blank(Lexer(text.substr(0, blanks), native))) {
            statements.push_back({text.substr(0, blanks), false, true});
            text.remove_prefix(blanks);
        }
        const bool is_block = is_foreign && dialect::starts_block(text);
        const size_t size = is_block
                                ? dialect::block_size(text, standard_conforming_strings, zetasql_comments)
                                : first_statement_size(Lexer(text, is_foreign ? foreign : native));
        const std::string_view rest = text.substr(std::min(size + 1, text.size()));

        // After `it's`, PostgreSQL would take the semicolon and what follows for part of a string.
        if (is_foreign && !is_block && !is_blank(Lexer(rest, commented)) &&
            !has_token_at(Lexer(text, commented), size))
            return std::nullopt;
        if (!is_blank(Lexer(text.substr(0, size), native)))
            statements.push_back({text.substr(0, size), is_foreign});
        text = rest;
    }
    return statements;
}

} // namespace feature_ext::relay
