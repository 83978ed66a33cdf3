// Cuts SQL text into tokens where PostgreSQL's scanner would, and knows the other systems' tokens too.
// It never raises an error or allocates, and takes linear time. Free of postgres.h.
//
// The text must be in an encoding whose multibyte characters contain no ASCII bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace feature_ext::dialect {

enum class TokenKind : uint8_t {
    end,
    word,            // a keyword or an unquoted name
    quoted_name,     // "a", U&"a"
    string,          // 'a', E'a', U&'a', B'1', X'f', with any continuation on later lines
    dollar_string,   // $tag$a$tag$
    number,          // 1, .5, 1e3
    suffixed_number, // 7d, 1L, 0.5f; also 0x1f and 1_000
    parameter,       // $1
    op,              // +, <=, ->>
    punctuation,     // :: := .. and any other single byte
    unterminated,    // a string, name or comment that the text's end cuts short

    // Only with LexerOptions::foreign_tokens.
    backtick_name,   // `a`, on one line
    variable,        // @a
    named_parameter, // $a
};

struct Token {
    TokenKind kind = TokenKind::end;
    std::string_view text; // points into the lexer's text

    // Whether this is the given punctuation, operator or word. Words ignore case; give them in lower case.
    bool is(std::string_view spelling) const;
    bool is_any(std::initializer_list<std::string_view> spellings) const;
};

struct LexerOptions {
    bool standard_conforming_strings = true;
    bool foreign_tokens = true;    // also makes a leading byte order mark white space
    bool zetasql_comments = false; // as in Switches
};

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// To look ahead, copy the lexer. The copy advances independently.
class Lexer {
public:
    explicit Lexer(std::string_view text, LexerOptions options = {});

    // Skips white space and comments. After the last token it gives `end`, again and again.
    Token next();

    // These two serve a caller that scans some tokens itself: rest() is the text from the next token on, and
    // seek() sets where the lexer resumes.
    std::string_view rest() {
        skip_blanks();
        return text_.substr(position_);
    }
    void seek(size_t offset) { position_ = offset; }

    size_t offset_of(const Token &token) const { return token.text.data() - text_.data(); }

private:
    enum class Escapes { none, doubling, doubling_and_backslash };

    char at(size_t offset) const { return offset < text_.size() ? text_[offset] : '\0'; }
    bool looking_at(std::string_view prefix) const { return text_.substr(position_).starts_with(prefix); }
    void skip_while(bool (*test)(char));
    bool at_hash_comment() const;
    bool skip_blanks();
    bool skip_block_comment();
    bool skip_quoted(Escapes escapes);
    bool skip_to_continuation();

    TokenKind scan();
    TokenKind scan_word();
    TokenKind scan_string(Escapes escapes);
    TokenKind scan_quoted_name();
    TokenKind scan_backtick();
    TokenKind scan_dollar();
    TokenKind scan_number();
    TokenKind scan_operator();

    std::string_view text_;
    LexerOptions options_;
    size_t position_ = 0;
    size_t lone_signs_end_ = 0; // every byte before this is known to be a + or - of its own
};

} // namespace feature_ext::dialect
