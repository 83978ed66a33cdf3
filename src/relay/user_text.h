// Makes pg_stat_activity, current_query(), the log and command tags show what the client sent, not the
// wrappers.
#pragma once

#include <string_view>

namespace feature_ext::relay {

void install_user_text_hooks();

// Until this is called, the hooks do nothing in a client's backend.
void enable_user_text();

// PostgreSQL publishes the wrapped text at each Query, Parse, Bind and Execute; this publishes the client's
// instead. It never raises an error, and is cheap to repeat.
void show_user_text();

// The tag to send in place of the one that PostgreSQL has chosen. A zero byte follows it, if one follows
// `tag`.
std::string_view users_command_tag(std::string_view tag);

} // namespace feature_ext::relay
