// $name in stored text. A value becomes one constant, one name, or a part of what is in quotes, and never
// syntax.
#pragma once

#include "dialect/tokens.h"

extern "C" {
#include <utils/jsonb.h>
}

namespace feature_ext::templates {

// Raises an error unless it is an object of strings, numbers, booleans and nulls.
void check_parameter_values(Jsonb *values);

struct Parameters {
    Jsonb *given = nullptr;
    Jsonb *defaults = nullptr;
    bool may_be_missing = false; // the text is only being checked, so any value will do

    // The text that stands in for a token, or nullptr if the token has no parameter. A position in an error
    // counts the tokens' text.
    const char *replacement(const dialect::Source &source, const dialect::Tokens &tokens, int at) const;
};

// Raises an error unless each quoted replacement is one token of the edited text, both to PostgreSQL's lexer
// and to the dialect's. A stray backtick or an adjacent string could otherwise shift the quotes.
void check_replacements(const dialect::Source &source, std::span<const size_t> edit_numbers);

} // namespace feature_ext::templates
