// Replaces $name in stored text by its value. A value becomes one constant, one name, or a part of a quoted
// string or name. It never becomes syntax.
#pragma once

#include "dialect/tokens.h"

extern "C" {
#include <utils/jsonb.h>
}

namespace feature_ext::templates {

// {"last_run": "table"} and {"this_run": "table"} stand for the bounds of a table's new snapshots.
enum class ParameterKind { constant, last_run, this_run };

// Whether a parameter may be such a bound. Only templates allow it, since only they have marks.
enum class RunBounds { allowed, refused };

// Raises an error unless `values` is an object of strings, numbers, booleans and nulls, and of bounds if
// allowed.
void check_parameter_values(Jsonb *values, RunBounds bounds);

struct UsedParameter {
    const char *name;
    ParameterKind kind;
    const char *text;           // the value, which is nullptr for null, or the name of a bound's table
    const char *snapshot = "1"; // a bound's value. Until the run finds it, any will do.
};

struct UsedParameters : Vector<UsedParameter> {
    MemoryContext memory = CurrentMemoryContext;
};

struct Parameters {
    Jsonb *given = nullptr;
    Jsonb *defaults = nullptr;
    bool may_be_missing = false;    // the text is only being checked, so any value will do
    UsedParameters *used = nullptr; // if set, it gains each parameter that is replaced
    Jsonb *must_be_used = nullptr; // if set, check_script refuses any member of it that the text does not use

    // The text that stands in for a token, or nullptr if the token has no parameter. A position in an error
    // counts the tokens' text.
    const char *replacement(const dialect::StatementText &source, const dialect::Tokens &tokens,
                            int at) const;
};

// Raises an error for a member of `values` that is not among the used parameters. Adobe documents that such a
// member is ignored, so in its dialect that is only a warning, unless the name looks like a misspelling.
void refuse_unused_parameters(Jsonb *values, const UsedParameters &used, dialect::Dialect dialect);

// The `must_be_used` of a call that stores values for later runs. It is nullptr while check_function_bodies
// is off, so that a script can restore stored values that the text has ceased to use.
Jsonb *unless_restoring(Jsonb *values);

// Whether the token could have this parameter in it.
bool mentions_parameter(const dialect::Token &token, std::string_view name);

// Raises an error unless each quoted replacement is one token of the edited text, both to PostgreSQL's lexer
// and to the dialect's. A stray backtick or an adjacent string could otherwise shift the quotes.
void check_replacements(const dialect::StatementText &source, std::span<const size_t> edit_numbers);

} // namespace feature_ext::templates
