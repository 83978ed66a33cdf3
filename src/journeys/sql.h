// Runs the SQL that journeys write. It is parsed with only pg_catalog on the search path, and runs with the
// user's rights.
#pragma once

#include "journeys/json.h"
#include "pg/commands.h"
#include "pg/sql_text.h"

namespace feature_ext::journeys {

const char *json_literal(const Json &json);

void run_as_user_on_catalog_path(const char *command);

// Makes the rows of a query the result of a set-returning function. Its columns are matched by position, and
// cast to the types that the caller expects.
void return_rows(FunctionCallInfo fcinfo, Query *analysed, const char *query);

} // namespace feature_ext::journeys
