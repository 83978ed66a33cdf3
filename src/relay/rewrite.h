// Applies wrapping.h to a protocol message, and corrects the positions of the errors that follow.
// Wraps the statements of the message that PostgreSQL is about to read, as the session's settings ask.
#pragma once

#include "relay/inbox.h"

namespace feature_ext::relay {

void rewrite_message(Inbox &inbox);

} // namespace feature_ext::relay
