// A job's process is connected as the job's owner. It runs the task and records the outcome in one
// transaction, which has the owner's default isolation level.
#include "jobs/runner.h"

#include "jobs/queue.h"
#include "jobs/settings.h"
#include "jobs/shared_state.h"
#include "jobs/wakeups.h"
#include "pg/citus.h"
#include "pg/worker.h"

extern "C" {
#include <access/genam.h>
#include <access/stratnum.h>
#include <access/table.h>
#include <access/xact.h>
#include <nodes/makefuncs.h>
#include <pgstat.h>
#include <storage/proc.h>
#include <tcop/tcopprot.h>
#include <utils/fmgroids.h>
#include <utils/guc.h>
#include <utils/rel.h>
#include <utils/snapmgr.h>
#include <utils/timeout.h>
}

namespace feature_ext::jobs {
namespace {

bool running_job = false;

// Reads the job's task, and applies its settings. Returns nullopt if the job was canceled while this process
// started.
std::optional<Task> load_task(const pg_uuid_t &job) {
    const MemoryScope scope(TopMemoryContext);
    const auto rows = run_as_extension_owner(R"(
        SELECT kind, target, parameters, search_path, dialect, time_zone
        FROM feature_ext.stored_jobs WHERE id = $1 AND finished_at IS NULL)",
                                             {job});
    if (rows.empty())
        return std::nullopt;
    const SqlRow &row = rows[0];
    SavedSettings{row.string(3), row.string(4), row.string(5)}.apply();
    return Task{row.string(0), row.string(1), DatumGetJsonbP(row.datum(2))};
}

// Finds the ctid of the job's row without taking predicate locks. A search by SQL would lock other jobs' rows
// too, and any two serializable jobs that overlap would conflict.
ItemPointerData locate_row(const pg_uuid_t &job) {
    Relation table =
        table_openrv(makeRangeVar(pstrdup("feature_ext"), pstrdup("stored_jobs"), -1), RowExclusiveLock);
    ScanKeyData key;
    ScanKeyInit(&key, 1, BTEqualStrategyNumber, F_UUID_EQ, PointerGetDatum(&job));
    RelationGetIndexList(table); // sets rd_pkindex
    SysScanDesc scan = systable_beginscan(table, table->rd_pkindex, true, SnapshotSelf, 1, &key);
    ItemPointerData tid;
    ItemPointerSetInvalid(&tid);
    if (HeapTuple tuple = systable_getnext(scan))
        tid = tuple->t_self;
    systable_endscan(scan);
    table_close(table, NoLock);
    return tid;
}

void record_outcome(const pg_uuid_t &job, const Outcome &outcome) {
    const ItemPointerData tid = locate_row(job);
    const int settings_level = NewGUCNestLevel();
    set_until_level_ends("enable_seqscan", "off");
    set_until_level_ends("enable_tidscan", "on");
    const auto updated = run_as_extension_owner(
        R"(
        UPDATE feature_ext.stored_jobs SET finished_at = clock_timestamp(), row_count = $2, errors = $3
        WHERE ctid = $1 AND state = 'IN_PROGRESS'
        RETURNING id)",
        {{TIDOID, PointerGetDatum(&tid)}, {INT8OID, outcome.row_count}, error_list(outcome.error)});
    AtEOXact_GUC(false, settings_level);
    if (updated.empty())
        ereport(ERROR, errcode(ERRCODE_QUERY_CANCELED), errmsg("the job was canceled"));
}

// The timeout covers the whole task, as it would cover a client's CALL of the same text.
Outcome run_with_timeout(const Task &task) {
    if (StatementTimeout > 0)
        enable_timeout_after(STATEMENT_TIMEOUT, StatementTimeout);
    const Outcome outcome = run_task(task);
    CHECK_FOR_INTERRUPTS();
    disable_timeout(STATEMENT_TIMEOUT, true);
    return outcome;
}

void run_and_commit(const pg_uuid_t &job, const Task &task) {
    SetCurrentStatementStartTimestamp();
    pgstat_report_activity(STATE_RUNNING, task.target);
    StartTransactionCommand();
    SetConfigOption("transaction_read_only", "off", PGC_USERSET, PGC_S_SESSION);
    // The submitter may have been inside a function in which SET ROLE is refused, so it is here too. That
    // must last through the commit, which runs deferred triggers.
    const Oid owner = GetSessionUserId();
    SetUserIdAndSecContext(owner, SECURITY_LOCAL_USERID_CHANGE);
    PushActiveSnapshot(GetTransactionSnapshot());
    citus::in_transaction_block([&] {
        citus::share_time_zone();
        record_outcome(job, run_with_timeout(task));
    });
    commit_worker_transaction();
    SetUserIdAndSecContext(owner, 0);
}

void describe_job(void *id) {
    errcontext("feature_ext job %s", static_cast<const char *>(id));
}

void run_job(const pg_uuid_t &job) {
    std::optional<Task> task;
    run_in_transaction([&] { task = load_task(job); });
    if (task)
        run_and_commit(job, *task);
}

void record_failure(const pg_uuid_t &job) {
    HOLD_INTERRUPTS();
    // A timeout that is still to come must not cancel the recording.
    disable_all_timeouts(false);
    QueryCancelPending = false;
    MemoryContextSwitchTo(TopMemoryContext);
    const ErrorData *error = CopyErrorData();
    EmitErrorReport();
    AbortOutOfAnyTransaction();
    FlushErrorState();
    RESUME_INTERRUPTS();
    run_in_transaction([&] { fail_job(job, error); });
}

} // namespace

bool is_running_job() {
    return running_job;
}

} // namespace feature_ext::jobs

WORKER_MAIN(feature_ext_run_job) {
    using namespace feature_ext;
    connect_worker();
    MemoryContextSwitchTo(TopMemoryContext);
    const auto job = worker_argument<pg_uuid_t>();
    jobs::running_job = true;
    jobs::suppress_wakeups();
    jobs::announce_pid(job);
    jobs::limit_parallel_workers();

    static ErrorContextCallback context{nullptr, jobs::describe_job, pstrdup(id_text(job))};
    error_context_stack = &context;
    PG_TRY();
    { jobs::run_job(job); }
    PG_CATCH();
    { jobs::record_failure(job); }
    PG_END_TRY();
}
