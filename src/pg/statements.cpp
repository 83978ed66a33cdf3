#include "pg/statements.h"

#include "pg/parser.h"

extern "C" {
#include <access/xact.h>
#include <executor/executor.h>
#include <rewrite/rewriteHandler.h>
#include <tcop/tcopprot.h>
#include <tcop/utility.h>
#include <utils/snapmgr.h>
}

namespace feature_ext {

uint64 run_executor(PlannedStmt *plan, const char *text, DestReceiver *destination, ParamListInfo parameters,
                    QueryEnvironment *environment) {
    QueryDesc *query = CreateQueryDesc(plan, text, GetActiveSnapshot(), InvalidSnapshot, destination,
                                       parameters, environment, 0);
    ExecutorStart(query, 0);
#if PG_VERSION_NUM >= 180000
    ExecutorRun(query, ForwardScanDirection, 0);
#else
    ExecutorRun(query, ForwardScanDirection, 0, true);
#endif
    const uint64 rows = query->estate->es_processed;
    ExecutorFinish(query);
    ExecutorEnd(query);
    FreeQueryDesc(query);
    return rows;
}

List *plan_analysed(Query *query, const char *text) {
    JumbleState *jumble = jumble_query(query, text);
    if (post_parse_analyze_hook != nullptr) {
        ParseState *state = make_parsestate(nullptr);
        state->p_sourcetext = text;
        post_parse_analyze_hook(state, query, jumble);
    }
    List *queries = query->commandType == CMD_UTILITY ? list_of(query) : QueryRewrite(query);
    return pg_plan_queries(queries, text, CURSOR_OPT_PARALLEL_OK, nullptr);
}

QueryCompletion run_planned(PlannedStmt *plan, const char *text, DestReceiver *destination) {
    QueryCompletion completion;
    InitializeQueryCompletion(&completion);
    PushCopiedSnapshot(GetTransactionSnapshot());
    UpdateActiveSnapshotCommandId();
    if (plan->utilityStmt != nullptr)
        ProcessUtility(plan, text, false, PROCESS_UTILITY_QUERY, nullptr, nullptr, destination, &completion);
    else
        SetQueryCompletion(&completion, CreateCommandTag(as_node(plan)),
                           run_executor(plan, text, destination));
    PopActiveSnapshot();
    CommandCounterIncrement();
    return completion;
}

} // namespace feature_ext
