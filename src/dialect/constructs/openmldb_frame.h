// What WINDOW ... UNION needs to know of OpenMLDB's frames.
#pragma once

#include "dialect/raw_tree.h"
#include "dialect/tokens.h"
#include "kernels/openmldb_frame.h"

namespace feature_ext::dialect {

bool opens_window_definition(const Tokens &tokens, int at);

// The ROWS or ROWS_RANGE that starts the frame of the definition that `open` opens, or its closing bracket.
int start_of_frame(const Tokens &tokens, int open);

// The frame of a window that the tree rules have been applied to, if it is one of OpenMLDB's.
std::optional<kernels::OpenmldbFrame> openmldb_frame_of(const WindowDef *window);

} // namespace feature_ext::dialect
