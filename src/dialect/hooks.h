// Where the dialect enters PostgreSQL: the hooks that replace a wrapper with the statement inside it.
#pragma once

#include "pg/hook_calls.h"
#include "pg/parser.h"

namespace feature_ext::dialect {

// Defines the dialect's settings.
void initialize();

// If the analysed query is a wrapper, replaces it with the statement that it carries.
void unwrap_query(ParseState *state, Query *query, JumbleState *jumble);

// Runs a command that came in a wrapper with its own text.
void run_unwrapped(const UtilityCall &call, NextUtility next);

// PostgreSQL runs none of a message's statements if one has a syntax error, but cannot see into wrappers.
// With `true`, all wrappers of the message are checked when its first statement, wrapped or not, is analysed.
void check_before_next_statement(bool wanted);

// For an error context callback: whether the position of the error being reported already counts characters
// of the client's own text. If not, it counts those of the text that PostgreSQL was given.
bool error_position_is_clients();

} // namespace feature_ext::dialect
