// Runs a script's steps in the current transaction, with the current user's rights.
#pragma once

#include "templates/command.h"
#include "templates/run.h"

namespace feature_ext::templates {

// Raises the first syntax error of the script, or the error for a parameter that is missing, invalid or
// unused.
void check_script(const Script &script, const Parameters *parameters);

// Checks the script, and runs it. The rows of its last plain SELECT go to `client`, if there is one.
// `template_id` is nullptr unless the script is a template.
RunResult run_script(const Script &script, const Parameters *parameters, const pg_uuid_t *template_id,
                     DestReceiver *client);

} // namespace feature_ext::templates
