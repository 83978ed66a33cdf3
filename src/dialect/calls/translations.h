// Other systems' scalar functions, as tables of the PostgreSQL that their calls become.
#pragma once

#include "dialect/rules.h"

namespace feature_ext::dialect {

struct Translation {
    // As in "left(text, integer)". arguments.cpp lists the kinds of argument; "any..." is one or more.
    std::string_view signature;
    const char *form; // see form.h; nullptr refuses the call
};

// The first row that fits a call counts. A function of the user's wins over every row.
struct Translations {
    // These rows apply only under this dialect, and there win over PostgreSQL's functions. Without one they
    // apply under any, to calls that PostgreSQL cannot resolve.
    std::optional<Dialect> only_in = {};
    std::span<const Translation> rows;
};

// Whether any row that applies to the statement has this name.
bool has_translation(const Statement &statement, std::string_view name);

} // namespace feature_ext::dialect
