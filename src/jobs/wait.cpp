#include "jobs/wait.h"

#include "jobs/queue.h"
#include "jobs/runner.h"
#include "jobs/settings.h"
#include "jobs/shared_state.h"
#include "jobs/wakeups.h"
#include "pg/extension.h"
#include "pg/worker.h"

extern "C" {
#include <access/xact.h>
#include <executor/spi.h>
#include <storage/proc.h>
#include <utils/snapmgr.h>
#include <utils/timestamp.h>
}

namespace feature_ext::jobs {
namespace {

constexpr long shortest_pause_milliseconds = 5;
constexpr long longest_pause_milliseconds = 250;
constexpr int notice_interval_milliseconds = 10'000;

struct Status {
    Oid owner;
    std::string_view state;
    bool is_finished;
    bool is_uncommitted;
    const char *row_count;
    const char *error;
};

Status read_status(const pg_uuid_t &job) {
    const auto rows = run_as_extension_owner(R"(
        SELECT state, finished_at IS NOT NULL, xmin, row_count::text, errors -> 0 ->> 'message', owner
        FROM feature_ext.stored_jobs WHERE id = $1 AND pg_has_role($2, owner, 'USAGE'))",
                                             {job, GetUserId()});
    if (rows.empty())
        fail_for_unknown_job(job);
    const SqlRow &row = rows[0];
    return {DatumGetObjectId(row.datum(5)),
            row.string(0),
            DatumGetBool(row.datum(1)),
            TransactionIdIsCurrentTransactionId(DatumGetTransactionId(row.datum(2))),
            row.string(3),
            row.string(4)};
}

void commit_submission(const pg_uuid_t &job, bool may_commit) {
    if (!may_commit || IsSubTransaction())
        ereport(ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
                errmsg("cannot wait for job %s in the transaction that submitted it", id_text(job)),
                errdetail("A job starts when its submission commits."), errhint("Commit first."));
    SPI_connect_ext(SPI_OPT_NONATOMIC);
    SPI_commit();
    SPI_finish();
}

bool waits_for_this_session(int process) {
    const auto cycle = run_as_extension_owner(R"(
        WITH RECURSIVE awaited (pid) AS (SELECT $1 UNION SELECT unnest(pg_blocking_pids(pid)) FROM awaited)
        SELECT FROM awaited WHERE pid = pg_backend_pid())",
                                              {process});
    return !cycle.empty();
}

bool are_full_and_blocked(const Vector<WorkerSlot> &slots, int limit) {
    return !slots.empty() && std::ssize(slots) >= limit &&
           std::ranges::all_of(slots, waits_for_this_session, &WorkerSlot::process);
}

// Whether the job waits for a lock that this session holds. A queued job does if all the jobs that could make
// room for it do.
bool is_blocked_by_this_session(const pg_uuid_t &job, Oid owner) {
    if (const int process = pid_of(job); process != 0)
        return waits_for_this_session(process);
    Vector<WorkerSlot> slots = read_taken_slots();
    if (are_full_and_blocked(slots, max_running_jobs()))
        return true;
    std::erase_if(slots, [&](const WorkerSlot &slot) { return slot.role != owner; });
    return are_full_and_blocked(slots, max_running_jobs_of(owner));
}

// PostgreSQL's deadlock detector does not know that this session waits for the job.
void check_for_deadlock(const pg_uuid_t &job, Oid owner) {
    if (is_blocked_by_this_session(job, owner))
        ereport(ERROR, errcode(ERRCODE_T_R_DEADLOCK_DETECTED),
                errmsg("job %s is held up by a lock that this session holds", id_text(job)),
                errhint("End the transaction before waiting for the job."));
}

void report_end(const pg_uuid_t &job, const Status &status) {
    if (status.error != nullptr)
        ereport(WARNING, errmsg("job is FAILED: %s", status.error),
                errhint("See the errors of job %s in feature_ext.queries.", id_text(job)));
    else
        ereport(NOTICE, errmsg("job is SUCCESS"),
                status.row_count == nullptr ? 0 : errdetail("Its row count is %s.", status.row_count));
}

class ProgressReporter {
public:
    void report(std::string_view state, TimestampTz now) {
        if (state == state_ && !TimestampDifferenceExceeds(last_notice_, now, notice_interval_milliseconds))
            return;
        state_ = state == "SUBMITTED" ? "SUBMITTED" : "IN_PROGRESS";
        last_notice_ = now;
        ereport(NOTICE, errmsg("job is %s after %lld s of waiting", state_,
                               static_cast<long long>((now - start_) / USECS_PER_SEC)));
    }

private:
    const char *state_ = "";
    TimestampTz start_ = GetCurrentTimestamp();
    TimestampTz last_notice_ = start_;
};

} // namespace

void wait_for_job(pg_uuid_t job, TimestampTz deadline, bool may_commit) {
    if (is_running_job())
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("a job cannot wait for a job"),
                errdetail("Waiting jobs could take up all the processes that run jobs."),
                errhint("Use feature_ext.run_template to run the other work inside this job."));
    if (const Status status = read_status(job); !status.is_finished) {
        require_preloading();
        require_update("wait_for_query()");
        end_own_restore();
        if (status.is_uncommitted)
            commit_submission(job, may_commit);
    }

    MemoryContext context = new_small_context(CurrentMemoryContext, "feature_ext wait");
    ProgressReporter progress;
    TimestampTz last_deadlock_check = GetCurrentTimestamp();
    for (long pause = shortest_pause_milliseconds;;
         pause = std::min(pause + pause / 4, longest_pause_milliseconds)) {
        MemoryContextReset(context);
        const MemoryScope scope(context);
        const Status status = read_status(job);
        if (status.is_finished)
            return report_end(job, status);

        const TimestampTz now = GetCurrentTimestamp();
        progress.report(status.state, now);
        if (now >= deadline)
            ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
                    errmsg("job %s did not finish in time", id_text(job)),
                    errhint("The job goes on. Wait again, or stop it with feature_ext.cancel_query."));
        if (TimestampDifferenceExceeds(last_deadlock_check, now, DeadlockTimeout)) {
            last_deadlock_check = now;
            check_for_deadlock(job, status.owner);
        }
        wait_for_latch(TimestampDifferenceMilliseconds(
            now, std::min(deadline, TimestampTzPlusMilliseconds(now, pause))));
    }
}

} // namespace feature_ext::jobs
