// A statement's text as it was typed and as PostgreSQL's parser gets it, and the way from one to the other.
// Locations in parse trees count bytes of the parsed text.
#pragma once

#include "dialect/lexer.h"
#include "dialect/wrapper.h"
#include "pg/memory.h"

namespace feature_ext::dialect {

// Puts `text` in place of the typed bytes from `begin` to `end`, which may be none.
struct Edit {
    int begin;
    int end;
    const char *text;
    const char *construct;
    bool is_foreign; // as in TokenRule
    int parsed_begin = 0;
    int parsed_end = 0;
};

class StatementText {
public:
    // `typed` must outlast the StatementText.
    StatementText(const char *typed, const ReadOptions &reading);

    const ReadOptions &reading() const { return reading_; }
    std::string_view typed() const { return typed_; }
    const char *parsed() const { return parsed_.data(); }
    const Vector<Edit> &edits() const { return edits_; }

    // Takes edits that are in order and do not overlap, in place of any earlier ones.
    void apply(Vector<Edit> edits);

    // The edit that produced the text at a location, if any did.
    const Edit *edit_at(int location) const;
    bool is_written_by(std::string_view construct, int location) const {
        const Edit *edit = edit_at(location);
        return edit != nullptr && edit->construct == construct;
    }
    // Whether the user wrote the token at a location, be it in other quotes.
    bool is_typed(int location) const;

    int typed_offset(int location) const;

    // The position for an error about a byte of the typed text.
    int typed_position(size_t offset) const;

    // The location that an error's position, which counts characters from 1, points at.
    int location_of_position(int position) const;

    Lexer typed_tokens() const;
    Lexer tokens_from(int location) const;

    // A name from tokens_from(), without quotes and in the case typed. nullptr for any other token.
    char *typed_name(const Token &token) const;

private:
    const Edit *last_edit_up_to(int location) const;
    bool replaces_backticks(const Edit &edit) const;

    std::string_view typed_;
    std::string_view parsed_;
    ReadOptions reading_;
    Vector<Edit> edits_;
};

// A string can go on after a line break, with comments between its parts. Gives the quote that opens the next
// part of such a token, from an offset between two, or else npos.
size_t next_part_of_string(std::string_view token, size_t offset);

inline char *token_text(const Token &token) {
    return pnstrdup(token.text.data(), token.text.size());
}

// What is inside a token's quotes, with the doubled ones made single.
char *unquote(std::string_view quoted);

// Until the end of the scope, positions in errors are moved from the parsed text to the client's. Without a
// source they are dropped. Skipping the destructor is harmless, because error recovery restores the stack.
class ErrorPositions {
public:
    explicit ErrorPositions(const StatementText *source);
    ~ErrorPositions() { error_context_stack = callback_.previous; }
    ErrorPositions(const ErrorPositions &) = delete;
    ErrorPositions &operator=(const ErrorPositions &) = delete;

    static const ErrorPositions *innermost();

private:
    static void move_position(void *self);

    const StatementText *source_;
    ErrorContextCallback callback_;
};

} // namespace feature_ext::dialect
