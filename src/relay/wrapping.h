// Turns a client's text into the text that PostgreSQL is given, and back. Free of postgres.h.
#pragma once

#include "dialect/wrapper.h"

#include <span>

namespace feature_ext::relay {

struct Encoding {
    size_t (*count_characters)(std::string_view text);
    bool embeds_ascii; // a multibyte character may have a byte such as \ in it, as in SJIS
};

// From this character of the wrapped text on, positions are `added` more than in the client's text.
struct PositionShift {
    size_t from;
    size_t added;
};

struct WrappedText {
    kernels::Vector<char> text;
    kernels::Vector<PositionShift> shifts;
    size_t statement_count = 0;
};

// Wraps each statement that may need the dialect. Returns nothing if the text is to go through as it is.
std::optional<WrappedText> wrap_statements(std::string_view text, dialect::ReadOptions reading,
                                           const Encoding &encoding);

// The client's position for one that is in the wrapped text but outside the wrappers. Both count from 1.
size_t unwrapped_position(std::span<const PositionShift> shifts, size_t position);

bool may_have_wrappers(std::string_view text);

// Replaces each wrapper with its statement, in place, and returns the new size.
size_t remove_wrappers(std::span<char> text);

} // namespace feature_ext::relay
