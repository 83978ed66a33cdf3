// The lexer must cut any bytes into tokens that are in order and stand on their own, and a wrapper must hold
// any bytes as one string.
#include "dialect/lexer.h"
#include "dialect/wrapper.h"

#include <cassert>

namespace {

using namespace feature_ext::dialect;

void check_tokens(std::string_view text, LexerOptions options) {
    Lexer lexer(text, options);
    size_t end = 0;
    for (Token token = lexer.next(); token.kind != TokenKind::end; token = lexer.next()) {
        const size_t begin = lexer.offset_of(token);
        assert(begin >= end && !token.text.empty());
        // Only white space and comments are passed over.
        assert(Lexer(text.substr(end, begin - end), options).next().kind == TokenKind::end);
        end = begin + token.text.size();
        assert(end <= text.size() && (token.kind != TokenKind::unterminated || end == text.size()));
        assert(options.foreign_tokens || token.kind <= TokenKind::unterminated);

        // What follows an operator can decide where it ends, and a byte order mark counts only at the start.
        if (token.kind != TokenKind::op && !token.text.starts_with(byte_order_mark)) {
            const Token alone = Lexer(token.text, options).next();
            assert(alone.kind == token.kind && alone.text == token.text);
        }
    }
    assert(lexer.next().kind == TokenKind::end);
}

void check_wrapper(std::string_view text) {
    const ReadOptions reading{static_cast<Dialect>(text.size() % dialects.size()), text.size() % 2 == 0,
                              static_cast<int>(text.size()) - 1};
    feature_ext::kernels::Vector<char> wrapper;
    append_wrapper(wrapper, text, reading);

    Lexer lexer({wrapper.data(), wrapper.size()}, {.foreign_tokens = false});
    assert(lexer.next().is("select"));
    const Token string = lexer.next();
    const size_t delimiter = string.text.find('$', 1) + 1;
    assert(string.kind == TokenKind::dollar_string);
    assert(string.text.substr(delimiter, string.text.size() - 2 * delimiter) == text);
    assert(lexer.next().is("as"));
    const std::string_view label = lexer.next().text;
    assert(read_wrapper_label(label.substr(1, label.size() - 2)) == reading);
    assert(lexer.next().kind == TokenKind::end);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const std::string_view text(reinterpret_cast<const char *>(data), size);
    for (const bool standard_strings : {false, true}) {
        for (const bool foreign_tokens : {false, true})
            check_tokens(text, {standard_strings, foreign_tokens});
    }
    check_wrapper(text);
    may_need_dialect(text);
    read_wrapper_label(text);
    return 0;
}
