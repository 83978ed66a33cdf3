#include "pg/worker.h"

extern "C" {
#include <access/xact.h>
#include <pgstat.h>
#include <postmaster/interrupt.h>
#include <storage/latch.h>
#include <tcop/tcopprot.h>
#include <utils/guc.h>
#include <utils/snapmgr.h>
#include <utils/timestamp.h>
}

namespace feature_ext {
namespace {

// What the worker is passed in bgw_extra.
struct WorkerExtra {
    Oid database;
    Oid role;
    decltype(Worker::argument) argument;
};
static_assert(sizeof(WorkerExtra) <= BGW_EXTRALEN);

BackgroundWorker entry_for(const Worker &worker) {
    BackgroundWorker entry{};
    strlcpy(entry.bgw_name, worker.type, sizeof(entry.bgw_name));
    strlcpy(entry.bgw_type, worker.type, sizeof(entry.bgw_type));
    strlcpy(entry.bgw_library_name, "feature_ext", sizeof(entry.bgw_library_name));
    strlcpy(entry.bgw_function_name, worker.main, sizeof(entry.bgw_function_name));
    entry.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION;
    entry.bgw_start_time = BgWorkerStart_RecoveryFinished;
    const WorkerExtra extra{worker.database, worker.role, worker.argument};
    memcpy(entry.bgw_extra, &extra, sizeof(extra));
    return entry;
}

} // namespace

void register_permanent_worker(const Worker &worker, int restart_seconds) {
    BackgroundWorker entry = entry_for(worker);
    entry.bgw_restart_time = restart_seconds;
    RegisterBackgroundWorker(&entry);
}

BackgroundWorkerHandle *try_start_worker(const Worker &worker) {
    BackgroundWorker entry = entry_for(worker);
    entry.bgw_restart_time = BGW_NEVER_RESTART;
    entry.bgw_notify_pid = MyProcPid;
    BackgroundWorkerHandle *handle = nullptr;
    return RegisterDynamicBackgroundWorker(&entry, &handle) ? handle : nullptr;
}

void fail_for_lack_of_workers(const char *type) {
    ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
            errmsg("could not start background worker \"%s\"", type),
            errdetail("All %d worker processes are in use.", max_worker_processes),
            errhint("Try again later, or increase max_worker_processes."));
}

bool has_ended(BackgroundWorkerHandle *handle) {
    pid_t process = 0;
    return GetBackgroundWorkerPid(handle, &process) == BGWH_STOPPED;
}

bool wait_for_worker(BackgroundWorkerHandle *handle, long milliseconds) {
    const TimestampTz deadline = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), milliseconds);
    while (!has_ended(handle)) {
        const long remaining = TimestampDifferenceMilliseconds(GetCurrentTimestamp(), deadline);
        if (remaining <= 0)
            return false;
        wait_for_latch(remaining);
    }
    return true;
}

void wait_for_latch(long milliseconds) {
    WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, milliseconds, PG_WAIT_EXTENSION);
    ResetLatch(MyLatch);
    CHECK_FOR_INTERRUPTS();
}

void handle_worker_signals() {
    // The default handler of SIGTERM exits on the spot, even from inside a critical section.
    pqsignal(SIGTERM, die);
    pqsignal(SIGHUP, SignalHandlerForConfigReload);
    BackgroundWorkerUnblockSignals();
}

void connect_worker() {
    WorkerExtra extra{};
    memcpy(&extra, MyBgworkerEntry->bgw_extra, sizeof(extra));
    connect_worker_to(extra.database, extra.role);
}

void connect_worker_to(Oid database, Oid role) {
    handle_worker_signals();
    BackgroundWorkerInitializeConnectionByOid(database, role, 0);
    // ALTER DATABASE ... SET role is meant for the database's users.
    if (!OidIsValid(role))
        SetConfigOption("role", "none", PGC_SUSET, PGC_S_OVERRIDE);
}

void connect_brief_worker() {
    SetConfigOption("lock_timeout", "250ms", PGC_SUSET, PGC_S_OVERRIDE);
    SetConfigOption("synchronous_commit", "local", PGC_SUSET, PGC_S_OVERRIDE);
    connect_worker();
}

const char *worker_argument_bytes() {
    return MyBgworkerEntry->bgw_extra + offsetof(WorkerExtra, argument);
}

void begin_worker_transaction() {
    SetCurrentStatementStartTimestamp();
    StartTransactionCommand();
    SetConfigOption("transaction_isolation", "read committed", PGC_USERSET, PGC_S_SESSION);
    SetConfigOption("transaction_read_only", "off", PGC_USERSET, PGC_S_SESSION);
    PushActiveSnapshot(GetTransactionSnapshot());
}

void commit_worker_transaction() {
    PopActiveSnapshot();
    CommitTransactionCommand();
    pgstat_report_stat(false);
}

} // namespace feature_ext
