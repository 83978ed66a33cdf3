// Finds the statements in a client's text. Free of postgres.h.
#pragma once

#include "kernels/host.h"

#include <optional>
#include <string_view>

namespace feature_ext::relay {

struct SplitStatement {
    std::string_view text; // from just after one semicolon to just before the next
    bool may_need_dialect;
    bool is_comment = false; // a # comment outside any wrapper, which must be blanked out
};

// Splits the text, leaving out what is only white space and comments. Returns nothing if a boundary is in
// doubt, since a wrong one could turn data into a statement.
std::optional<kernels::Vector<SplitStatement>>
split_statements(std::string_view text, bool standard_conforming_strings, bool zetasql_comments = false);

} // namespace feature_ext::relay
