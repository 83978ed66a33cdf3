// Commands that the extension writes, and runs for the user.
#pragma once

namespace feature_ext {

// As the current user, so that PostgreSQL checks the rights.
void run_command(const char *sql);

} // namespace feature_ext
