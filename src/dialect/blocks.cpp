#include "dialect/blocks.h"

#include "dialect/lexer.h"

#include <algorithm>
#include <utility>

namespace feature_ext::dialect {
namespace {

constexpr size_t nowhere = std::string_view::npos;

// The $$ or $tag$ that the text starts with, or nothing.
std::string_view delimiter_at(std::string_view text) {
    const size_t closing = text.starts_with('$') ? text.find('$', 1) : nowhere;
    if (closing == nowhere)
        return {};
    const std::string_view tag = text.substr(1, closing - 1);
    const Token word = Lexer(tag, {.foreign_tokens = false}).next();
    return tag.empty() || (word.kind == TokenKind::word && word.text == tag) ? text.substr(0, closing + 1)
                                                                             : std::string_view();
}

// The lexer's tokens, but a block's $$ is punctuation, #name is a name, and # can start a comment.
class Scanner {
public:
    // No statement starts with a string or an operator, so between statements $$ and # mean neither.
    enum class Position { between_statements, in_statement };

    Scanner(std::string_view text, LexerOptions options, Outline &outline)
        : text_(text), lexer_(text, {options.standard_conforming_strings}), outline_(outline),
          has_zetasql_comments_(options.zetasql_comments) {}

    const Token &token() const { return token_; }
    const Token &previous() const { return previous_; }
    Token peek() const { return Lexer(lexer_).next(); }
    std::string_view exchange_delimiter(std::string_view next) { return std::exchange(delimiter_, next); }

    void advance(Position position) {
        kernels::check_interrupts();
        previous_ = token_;
        std::string_view rest = lexer_.rest();
        for (; rest.starts_with('#') && starts_comment(rest, position); rest = lexer_.rest())
            outline_.comments.push_back(take(rest.substr(0, rest.find_first_of("\r\n"))));
        token_ = scan(rest, position);
    }

    void skip_to_end() {
        take(text_);
        token_ = lexer_.next();
    }

private:
    std::string_view take(std::string_view piece) {
        lexer_.seek(piece.end() - text_.begin());
        return piece;
    }

    Token scan(std::string_view rest, Position position) {
        if (const std::string_view delimiter = delimiter_at(rest);
            !delimiter.empty() && (position == Position::between_statements || closes_block(rest)))
            return {TokenKind::punctuation, take(delimiter)};
        if (const std::string_view inclusion = inclusion_at(rest); !inclusion.empty()) {
            outline_.inclusions.push_back(inclusion);
            return {TokenKind::quoted_name, take(inclusion)};
        }
        Token token = lexer_.next();
        // To the lexer END$$ is one word.
        if (!delimiter_.empty() && (token.kind == TokenKind::word || token.kind == TokenKind::variable))
            token.text = take(token.text.substr(0, token.text.find(delimiter_)));
        return token;
    }

    // The $$END of a block whose last statement has no semicolon.
    bool closes_block(std::string_view rest) const {
        if (delimiter_.empty() || !rest.starts_with(delimiter_))
            return false;
        Lexer after(rest.substr(delimiter_.size()));
        if (!after.next().is("end"))
            return false;
        const Token last = after.next();
        return last.kind == TokenKind::end || last.is(";");
    }

    std::string_view inclusion_at(std::string_view rest) const {
        // a#b is PostgreSQL's operator.
        if (!rest.starts_with('#') || (previous_.text.end() == rest.begin() && !previous_.is_any({"(", ";"})))
            return {};
        const Token name = Lexer(rest.substr(1)).next();
        const bool is_name =
            name.kind == TokenKind::word || (name.kind == TokenKind::quoted_name && name.text.front() == '"');
        return is_name && name.text.data() == rest.data() + 1 ? rest.substr(0, name.text.size() + 1)
                                                              : std::string_view();
    }

    bool starts_comment(std::string_view rest, Position position) const {
        const std::string_view inclusion = inclusion_at(rest);
        if (has_zetasql_comments_ &&
            (inclusion.empty() ? !rest.starts_with("#>")
                               : Lexer(inclusion.substr(1)).next().is("standardsql")))
            return true;
        if (position == Position::between_statements)
            return inclusion.empty() || is_prose(rest.substr(inclusion.size()));
        return inclusion.empty() && starts_line(rest) && rest.substr(1, 1).find_first_of("<>=-") == nowhere;
    }

    bool starts_line(std::string_view rest) const {
        const size_t last = text_.substr(0, text_.size() - rest.size()).find_last_not_of(" \t");
        return last != nowhere && (text_[last] == '\n' || text_[last] == '\r');
    }

    // Whether the rest of the line makes #Load the new rows a comment, and no use of a template named Load.
    static bool is_prose(std::string_view rest) {
        const std::string_view line = rest.substr(0, rest.find_first_of(";\r\n"));
        const Token first = Lexer(line).next();
        return !rest.substr(line.size()).starts_with(';') && first.kind != TokenKind::end &&
               !first.text.starts_with('$') &&
               !first.is_any({"where", "group", "order", "limit", "union", "intersect", "except", "else",
                              "elseif", "exception", "end"}) &&
               !first.text.ends_with('$');
    }

    std::string_view text_;
    Lexer lexer_;
    Outline &outline_;
    bool has_zetasql_comments_;
    Token token_;
    Token previous_;
    std::string_view delimiter_; // of the innermost block that has one
};

// After a fault the scanner is at the text's end, which ends every loop.
class Parser {
public:
    Parser(std::string_view text, LexerOptions options, Outline &outline)
        : scanner_(text, options, outline), outline_(outline) {
        scanner_.advance(Position::between_statements);
        outline_.content = token().text.substr(0, 0);
    }

    const Token &token() const { return scanner_.token(); }

    bool at_block() const {
        if (at_delimiter())
            return scanner_.peek().is("begin");
        if (!token().is("begin"))
            return false;
        const Token next = scanner_.peek();
        return next.kind != TokenKind::end &&
               !next.is_any({";", "work", "transaction", "isolation", "read", "not", "deferrable"});
    }

    void read_script() {
        outline_.steps = read_steps();
        if (token().kind != TokenKind::end)
            fail("a statement");
    }

    Step read_block() {
        Step block{Step::Kind::block};
        const std::string_view delimiter = at_delimiter() ? token().text : std::string_view();
        const std::string_view outer = scanner_.exchange_delimiter(delimiter);
        if (delimiter.empty())
            scanner_.exchange_delimiter(outer);
        else
            advance(Position::in_statement);
        enter();
        expect("begin", "BEGIN");
        block.body = read_steps();
        if (accept("exception")) {
            expect("when", "WHEN OTHER THEN");
            if (!accept("others"))
                expect("other", "OTHER");
            expect("then", "THEN");
            block.has_handler = true;
            block.handler = read_steps();
        }
        read_block_end(delimiter);
        scanner_.exchange_delimiter(outer);
        depth_--;
        return block;
    }

private:
    using Position = Scanner::Position;

    void advance(Position position) {
        if (!token().is(";") || position == Position::in_statement)
            outline_.content = {outline_.content.begin(), token().text.end()};
        scanner_.advance(position);
    }

    void fail(const char *expected) {
        if (!outline_.fault)
            outline_.fault = {token().text, expected};
        scanner_.skip_to_end();
    }

    bool accept(std::string_view spelling, Position next = Position::between_statements) {
        const bool is_there = token().is(spelling);
        if (is_there)
            advance(next);
        return is_there;
    }

    void expect(std::string_view spelling, const char *expected,
                Position next = Position::between_statements) {
        if (!accept(spelling, next))
            fail(expected);
    }

    void enter() {
        if (++depth_ > deepest_block_nesting)
            fail(nullptr);
    }

    bool at_delimiter() const {
        return token().kind == TokenKind::punctuation && token().text.size() > 1 && token().text[0] == '$';
    }

    bool at_end_of_steps() const {
        return token().kind == TokenKind::end || (at_delimiter() && !at_block()) ||
               token().is_any({"end", "exception", "else", "elseif", "elsif"});
    }

    void read_block_end(std::string_view delimiter) {
        const bool is_closed = !delimiter.empty() && accept(delimiter);
        expect("end", "END");
        if (delimiter.empty() || is_closed)
            return;
        accept(";");
        expect(delimiter, "the block's closing dollar quote");
    }

    Steps read_steps() {
        Steps steps;
        while (!at_end_of_steps()) {
            if (accept(";"))
                continue;
            steps.push_back(read_step());
            if (!at_end_of_steps())
                expect(";", "a semicolon");
        }
        return steps;
    }

    Step read_step() {
        if (at_block())
            return read_block();
        if (token().is("if") && depth_ > 0)
            return read_choice();
        if (!token().is("set") || scanner_.peek().kind != TokenKind::variable)
            return {Step::Kind::statement, read_sql("a statement")};
        advance(Position::in_statement);
        const std::string_view variable = token().text;
        advance(Position::in_statement);
        expect("=", "\"=\"", Position::in_statement);
        return {Step::Kind::assignment, read_sql("a value"), variable};
    }

    Step read_choice() {
        Step choice{Step::Kind::choice};
        enter();
        do {
            advance(Position::in_statement);
            const std::string_view condition = read_sql("a condition");
            expect("then", "THEN");
            choice.body.push_back({.kind = Step::Kind::branch, .text = condition, .body = read_steps()});
        } while (token().is_any({"elseif", "elsif"}));
        if (accept("else"))
            choice.body.push_back({.kind = Step::Kind::branch, .body = read_steps()});
        expect("end", "END IF");
        expect("if", "END IF");
        depth_--;
        return choice;
    }

    bool at_keyword(std::initializer_list<std::string_view> spellings) const {
        return token().is_any(spellings) && !scanner_.previous().is_any({".", "as"});
    }

    // The THEN of MERGE follows a WHEN; any other that is outside CASE ends a condition.
    bool at_end_of_sql(bool has_when) const {
        return at_keyword({"end", "else", "elseif", "elsif"}) || (!has_when && at_keyword({"then"})) ||
               (at_keyword({"exception"}) && scanner_.peek().is("when"));
    }

    std::string_view read_sql(const char *expected) {
        const char *begin = token().text.data();
        // Only a rule's parentheses and a routine's BEGIN ATOMIC hold semicolons.
        const bool may_hold_statements = token().is("create");
        bool has_when = false;
        for (size_t open = 0; token().kind != TokenKind::end && !at_delimiter();
             advance(Position::in_statement)) {
            if (token().is(";") ? open == 0 || !may_hold_statements : open == 0 && at_end_of_sql(has_when))
                break;
            has_when = has_when || (open == 0 && token().is("when"));
            if (token().is("(") || at_keyword({"case"}) ||
                (may_hold_statements && token().is("atomic") && scanner_.previous().is("begin")))
                open++;
            else if (open > 0 && (token().is(")") || at_keyword({"end"})))
                open--;
        }
        if (token().text.data() != begin)
            return {begin, scanner_.previous().text.end()};
        fail(expected);
        return {begin, begin};
    }

    Scanner scanner_;
    Outline &outline_;
    int depth_ = 0;
};

} // namespace

Outline outline_script(std::string_view text, bool standard_conforming_strings, bool zetasql_comments) {
    Outline outline;
    Parser(text, {standard_conforming_strings, true, zetasql_comments}, outline).read_script();
    return outline;
}

bool starts_block(std::string_view text) {
    // This is asked of every statement, so the first byte rules out nearly all.
    if (Lexer(text).rest().substr(0, 1).find_first_of("$#Bb") == nowhere)
        return false;
    Outline outline;
    return Parser(text, {}, outline).at_block();
}

size_t block_size(std::string_view text, bool standard_conforming_strings, bool zetasql_comments) {
    Outline outline;
    Parser parser(text, {standard_conforming_strings, true, zetasql_comments}, outline);
    parser.read_block();
    return parser.token().is(";") ? parser.token().text.data() - text.data() : text.size();
}

} // namespace feature_ext::dialect
