// What other constructs need to know of ROWS SINCE and ROWS SLIDING.
#pragma once

#include "dialect/raw_tree.h"
#include "dialect/tokens.h"

namespace feature_ext::dialect {

// Whether the frame that starts at this token is one of them.
bool starts_timeline_frame(const Tokens &tokens, int at);

// If a calendar boundary starts at `at`: moves past it, and returns it as markers spell it. Else nullptr.
const char *read_calendar_boundary(const Tokens &tokens, int &at);

// The window of the SELECT's WINDOW clause that has this name, which may be nullptr, or else nullptr.
const WindowDef *window_named(const SelectStmt *select, const char *name);

} // namespace feature_ext::dialect
