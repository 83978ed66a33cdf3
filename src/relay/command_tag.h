// If rules replace an INSERT, UPDATE or DELETE with nothing of its kind, PostgreSQL falls back on the tag of
// the statement that it parsed, which is the wrapper. It calls no hook between that choice and the reply.
#pragma once

#include "pg/postgres.h"

namespace feature_ext::relay {

inline constexpr std::string_view fallback_tag = "SELECT 0";

// The tag of a command that has affected no rows.
std::string_view tag_for_no_rows(CmdType command);

// Judges a statement by its keywords. All but those three commands count as CMD_SELECT.
CmdType command_of(std::string_view statement);

} // namespace feature_ext::relay
