// Makes pg_stat_activity, current_query() and the log show what the client sent, not the wrappers.
#pragma once

namespace feature_ext::relay {

void install_user_text_hooks();

// Until this is called, the hooks do nothing in a client's backend.
void enable_user_text();

// PostgreSQL publishes the wrapped text at each Query, Parse, Bind and Execute; this publishes the client's
// instead. It never raises an error, and is cheap to repeat.
void show_user_text();

} // namespace feature_ext::relay
