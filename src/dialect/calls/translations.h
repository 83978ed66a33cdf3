// Other systems' functions, operators and casts, as tables of the PostgreSQL that they become.
#pragma once

#include "dialect/calls/arguments.h"
#include "dialect/rules.h"

namespace feature_ext::dialect {

// In place of a form: PostgreSQL's function, operator or cast of the same name. Only such a row can take an
// aggregate's DISTINCT, ORDER BY, FILTER and OVER. So can one whose form is just the name of a function in
// schema feature_ext, which is then called in the same way.
inline constexpr const char *as_written = "";

struct Translation {
    // Names and parameters, as in "substr substring(text, integer::int4)". See Parameter; "any..." is one or
    // more. A name may be an operator's. CAST and SAFE_CAST take the value, and a NULL of the wanted type.
    std::string_view signature;
    const char *form;           // see form.h; nullptr refuses the call
    const char *then = nullptr; // a form that takes the result as $1
};

// The first row that fits counts. A function of the user's wins over every row.
struct Translations {
    const std::span<const Translation> *rows;
    // The rows apply only under this dialect, and there win over PostgreSQL's functions. Without one they
    // apply under any, to calls that PostgreSQL cannot resolve.
    std::optional<Dialect> only_in = {};
};

// A Translation under one of its names, with its signature read.
struct TranslationRow {
    std::string_view name;
    const Translation *translation;
    const Switches *only_in;
    std::span<const Parameter> parameters;

    const Parameter &parameter(size_t at) const { return parameters[std::min(at, parameters.size() - 1)]; }
    bool is_as_written() const {
        return translation->form != nullptr && (*translation->form == '\0' || renames());
    }
    bool renames() const {
        const std::string_view form = translation->form;
        return form.starts_with("feature_ext.") && form.find('(') == std::string_view::npos;
    }
    bool fits(std::span<const Argument> arguments) const;

    // Whether it calls a function that only ALTER EXTENSION UPDATE will add.
    bool needs_update() const;
};

// Whether any row that applies to the statement has this name.
bool has_translation(const Statement &statement, std::string_view name);

// The rows that apply to the statement and take so many arguments, the dialect's own first.
Vector<const TranslationRow *> rows_named(const Statement &statement, std::string_view name,
                                          size_t arguments);

// The row for an operator or a cast, or nullptr. Until the extension is updated, these keep their old
// meaning.
const TranslationRow *find_row(const Statement &statement, std::string_view name,
                               std::span<const Argument> arguments);

// Analyses a form with analysed values. Errors name the construct, and point at the location.
Node *analyse_form(Statement &statement, ParseState *state, const char *form, const char *construct,
                   int location, const List *values);

// The analysed values as parts of a raw expression.
List *as_raw(Statement &statement, const List *values);

} // namespace feature_ext::dialect
