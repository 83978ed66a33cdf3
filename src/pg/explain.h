// EXPLAIN, whose headers and entry points differ between versions.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <commands/explain.h>
#if PG_VERSION_NUM >= 180000
#include <commands/explain_format.h>
#include <commands/explain_state.h>
#endif
}

namespace feature_ext {

// What PostgreSQL does when ExplainOneQuery_hook is not set.
void explain_one_query(Query *query, int cursor_options, IntoClause *into, ExplainState *state,
                       const char *text, ParamListInfo parameters, QueryEnvironment *environment);

} // namespace feature_ext
