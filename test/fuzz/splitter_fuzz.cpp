// Wraps any text, and checks that PostgreSQL would find the same statements in the result: each either as it
// was, or whole inside one wrapper.
#include "dialect/lexer.h"
#include "relay/splitter.h"
#include "relay/wrapping.h"

#include <cassert>
#include <string>

namespace {

using namespace feature_ext;
using dialect::TokenKind;

void check_wrapper(std::string_view wrapper, std::string_view statement, size_t offset) {
    dialect::Lexer lexer(wrapper, {.foreign_tokens = false});
    assert(lexer.next().is("select"));
    const dialect::Token body = lexer.next();
    const size_t tag_size = body.text.find('$', 1) + 1;
    assert(body.kind == TokenKind::dollar_string);
    assert(body.text.substr(tag_size, body.text.size() - 2 * tag_size) == statement);
    assert(lexer.next().is("as"));
    const std::string_view label = lexer.next().text;
    const auto reading = dialect::read_wrapper_label(label.substr(1, label.size() - 2));
    assert(reading && static_cast<size_t>(reading->characters_before) == offset);
    assert(lexer.next().kind == TokenKind::end);
}

void check(std::string_view text, bool standard_strings) {
    const relay::Encoding bytes{[](std::string_view piece) { return piece.size(); }, false};
    auto wrapped = relay::wrap_statements(text, {dialect::Dialect::on, standard_strings}, bytes);
    if (!wrapped)
        return;
    std::string unmarked(text);
    if (text.starts_with(dialect::byte_order_mark))
        unmarked.replace(0, 3, "   ");
    const size_t skipped = text.starts_with(dialect::byte_order_mark) ? 3 : 0;
    const std::string_view given(wrapped->text.data(), wrapped->text.size());
    const auto before = relay::split_statements(text.substr(skipped), standard_strings);
    const auto after = relay::split_statements(given.substr(skipped), standard_strings);
    assert(before && after && before->size() == after->size() && before->size() == wrapped->statement_count);

    for (size_t index = 0; index < before->size(); index++) {
        const std::string_view statement = (*before)[index].text;
        const std::string_view result = (*after)[index].text;
        const size_t offset = statement.data() - text.data();
        if ((*before)[index].may_need_dialect) {
            check_wrapper(result, statement, offset);
        } else {
            assert(result == statement);
            assert(relay::unwrapped_position(wrapped->shifts, result.data() - given.data() + 1) ==
                   offset + 1);
        }
    }
    const size_t size = relay::remove_wrappers(wrapped->text);
    assert(relay::may_have_wrappers(text) || given.substr(0, size) == unmarked);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    std::string text(reinterpret_cast<const char *>(data), size);
    check(text, true);
    check(text, false);
    assert(relay::remove_wrappers(text) <= size);
    return 0;
}
