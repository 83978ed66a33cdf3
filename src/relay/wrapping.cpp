#include "relay/wrapping.h"

#include "dialect/lexer.h"
#include "relay/splitter.h"

#include <algorithm>
#include <cstring>

namespace feature_ext::relay {
namespace {

constexpr std::string_view wrapper_start = "SELECT $q";
constexpr std::string_view label_start = " AS \"";
constexpr size_t longest_label = 63;

// The lexer may misread such an encoding, which matters only if there is a semicolon to misplace.
bool can_split(std::string_view text, const Encoding &encoding) {
    return !encoding.embeds_ascii || text.find(';') >= text.find_last_not_of(" \t\r\n") ||
           std::ranges::none_of(text, [](char byte) { return (byte & 0x80) != 0; });
}

void append(kernels::Vector<char> &output, std::string_view text) {
    output.insert(output.end(), text.begin(), text.end());
}

struct Piece {
    size_t size;
    std::string_view shown;
};

// Reads text that begins with wrapper_start. If it is no wrapper after all, it is shown as it is.
Piece read_wrapper(std::string_view text) {
    dialect::Lexer lexer(text);
    lexer.next();
    const dialect::Token body = lexer.next();
    const size_t body_end = lexer.offset_of(body) + body.text.size();
    if (body.kind == dialect::TokenKind::dollar_string && text.substr(body_end).starts_with(label_start)) {
        const std::string_view label = text.substr(body_end + label_start.size(), longest_label + 1);
        const size_t label_size = label.find('"');
        const size_t tag_size = body.text.find('$', 1) + 1;
        if (label_size != std::string_view::npos && dialect::read_wrapper_label(label.substr(0, label_size)))
            return {body_end + label_start.size() + label_size + 1,
                    body.text.substr(tag_size, body.text.size() - 2 * tag_size)};
    }
    return {body_end, text.substr(0, body_end)};
}

} // namespace

std::optional<WrappedText> wrap_statements(std::string_view text, dialect::ReadOptions reading,
                                           const Encoding &encoding) {
    if (!can_split(text, encoding))
        return std::nullopt;
    WrappedText wrapped;
    size_t characters = 0;
    // PostgreSQL would take the mark for part of the first word.
    const bool has_mark = text.starts_with(dialect::byte_order_mark);
    if (has_mark) {
        characters = encoding.count_characters(dialect::byte_order_mark);
        wrapped.text.assign(characters, ' ');
        text.remove_prefix(dialect::byte_order_mark.size());
    }
    const auto statements =
        split_statements(text, reading.standard_conforming_strings, reading.lexer_options().zetasql_comments);
    if (!statements)
        return std::nullopt;

    const char *copied = text.data();
    size_t added = 0;
    for (const SplitStatement &statement : *statements) {
        if (!statement.may_need_dialect && !statement.is_comment)
            continue;
        const std::string_view before(copied, statement.text.data());
        append(wrapped.text, before);
        characters += encoding.count_characters(before);
        reading.characters_before = static_cast<int>(characters);

        const size_t length = encoding.count_characters(statement.text);
        characters += length;
        copied = statement.text.data() + statement.text.size();
        if (statement.is_comment) {
            wrapped.text.insert(wrapped.text.end(), length, ' ');
            continue;
        }
        const size_t start = wrapped.text.size();
        dialect::append_wrapper(wrapped.text, statement.text, reading);
        added += wrapped.text.size() - start - statement.text.size();
        wrapped.shifts.push_back({characters + added, added});
    }
    if (wrapped.text.empty())
        return std::nullopt;
    append(wrapped.text, text.substr(copied - text.data()));
    wrapped.statement_count = statements->size();
    return wrapped;
}

size_t unwrapped_position(std::span<const PositionShift> shifts, size_t position) {
    const auto next = std::partition_point(shifts.begin(), shifts.end(),
                                           [&](const PositionShift &shift) { return shift.from < position; });
    return next == shifts.begin() ? position : position - std::prev(next)->added;
}

bool may_have_wrappers(std::string_view text) {
    return text.find(wrapper_start) != std::string_view::npos;
}

size_t remove_wrappers(std::span<char> text) {
    size_t size = 0;
    for (std::string_view rest(text.data(), text.size()); !rest.empty();) {
        const std::string_view before = rest.substr(0, rest.find(wrapper_start));
        const Piece piece = before.empty() ? read_wrapper(rest) : Piece{before.size(), before};
        std::memmove(text.data() + size, piece.shown.data(), piece.shown.size());
        size += piece.shown.size();
        rest.remove_prefix(piece.size);
    }
    return size;
}

} // namespace feature_ext::relay
