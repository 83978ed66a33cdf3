// A TLS session with both ends in this process. Its only purpose is that PostgreSQL, reading from it in
// place of the client's connection, calls our code: OpenSSL is the one indirection on its read path.
#pragma once

#include "relay/inbox.h"

namespace feature_ext::relay {

// Why this server cannot have an inner session, or null if it can.
const char *inner_session_obstacle();

// The callback runs when the inbox is ready, and may change the message before PostgreSQL reads it.
void open_inner_session(Inbox &source, void (*callback)());

// Makes PostgreSQL read from the inbox, until the inbox has released all that it has.
void divert_input();
bool is_input_diverted();

// Only the end of the process may cut a diversion short: what the inbox holds is lost.
void end_diversion();

// Puts the real connection in place for a write, and afterwards whichever input is to come from.
void use_real_connection();
void resume_diversion();

} // namespace feature_ext::relay
