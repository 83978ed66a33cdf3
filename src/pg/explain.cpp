#include "pg/explain.h"

extern "C" {
#include <tcop/tcopprot.h>
}

namespace feature_ext {

void explain_one_query(Query *query, int cursor_options, IntoClause *into, ExplainState *state,
                       const char *text, ParamListInfo parameters, QueryEnvironment *environment) {
#if PG_VERSION_NUM >= 170000
    standard_ExplainOneQuery(query, cursor_options, into, state, text, parameters, environment);
#else
    const BufferUsage buffers_before = pgBufferUsage;
    instr_time start;
    INSTR_TIME_SET_CURRENT(start);
    PlannedStmt *plan = pg_plan_query(query, text, cursor_options, parameters);
    instr_time duration;
    INSTR_TIME_SET_CURRENT(duration);
    INSTR_TIME_SUBTRACT(duration, start);
    BufferUsage buffers{};
    BufferUsageAccumDiff(&buffers, &pgBufferUsage, &buffers_before);
    ExplainOnePlan(plan, into, state, text, parameters, environment, &duration,
                   state->buffers ? &buffers : nullptr);
#endif
}

} // namespace feature_ext
