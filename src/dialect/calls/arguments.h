// The arguments of a call, and the kinds by which a Translation's signature names them.
#pragma once

#include "dialect/statement.h"

namespace feature_ext::dialect {

struct Argument {
    Node *value;                // analysed
    Oid type;                   // with no domain
    const char *word = nullptr; // the text of a string constant, or a date part such as DAY
    bool is_part = false;
    bool is_in_units = false; // written as INTERVAL 1 DAY
};

// The date part that a raw expression spells, as in DAY or WEEK(MONDAY), or else nullptr.
const char *date_part_of(const Node *raw);

Argument analyse_argument(Statement &statement, ParseState *state, Node *raw, bool may_be_part);

// Besides the names of kinds it takes 'word', which is that string constant in any case.
bool fits(std::string_view kind, const Argument &argument);

// Whether PostgreSQL would refuse every argument of this kind, even if one of its functions has the type.
bool is_foreign(std::string_view kind);

} // namespace feature_ext::dialect
