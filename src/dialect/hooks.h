// Where the dialect enters PostgreSQL: the hooks that replace a wrapper with the statement it carries.
#pragma once

#include "dialect/wrapper.h"

namespace feature_ext::dialect {

void install_hooks();

// PostgreSQL runs none of a message's statements if one has a syntax error, but cannot see into wrappers.
// This has the whole of `message` checked when the next statement, wrapped or not, is analysed. The text is
// in the client's encoding, and must stay valid until then or until the next call. nullptr withdraws it.
void check_before_next_statement(const char *message, const Reading &reading);

// For an error context callback: whether the position of the error being reported already counts characters
// of the client's own text. If not, it counts those of the text that PostgreSQL was given.
bool error_position_is_clients();

} // namespace feature_ext::dialect
