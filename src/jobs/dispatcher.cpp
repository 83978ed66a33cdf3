// The dispatcher: a short visit to one database, which brings its queue up to date and then leaves. It runs
// no user's code. It skips rows that others have locked, since their transaction's end brings another visit.
#include "jobs/board.h"
#include "jobs/queue.h"
#include "jobs/schedules.h"
#include "jobs/settings.h"
#include "jobs/wakeups.h"
#include "pg/citus.h"
#include "pg/worker.h"

extern "C" {
#include <access/xact.h>
#include <commands/extension.h>
#include <utils/array.h>
#include <utils/inval.h>
#include <utils/timestamp.h>
}

namespace feature_ext::jobs {
namespace {

// The end of a restoring session brings a visit. This is for one that lets go of its locks and stays.
constexpr int restore_recheck_milliseconds = 60'000;
// Expired jobs wait a little, to be deleted together.
constexpr int expiry_slack_minutes = 60;

struct Claim {
    pg_uuid_t job;
    Oid owner;
};

SqlValue seated_jobs() {
    ArrayBuildState *jobs = initArrayResult(UUIDOID, CurrentMemoryContext, false);
    for (const Seat &seat : read_seats())
        if (seat.database == MyDatabaseId)
            accumArrayResult(jobs, PointerGetDatum(&seat.job), false, UUIDOID, CurrentMemoryContext);
    return {UUIDARRAYOID, makeArrayResult(jobs, CurrentMemoryContext)};
}

void stop_canceled_jobs(const SqlValue &seated) {
    for (const SqlRow &row : run_own_sql(R"(
            SELECT id FROM unnest($1) AS seated (id) LEFT JOIN feature_ext.stored_jobs AS job USING (id)
            WHERE job.id IS NULL OR job.errors @> '[{"code": "57014"}]')",
                                         {seated}))
        ask_to_stop(row.uuid(0));
}

// They are never run again: it may have been they that crashed the server.
void fail_lost_jobs(const SqlValue &seated) {
    ErrorData *error = make_error(ERRCODE_CRASH_SHUTDOWN, "the job's process ended before the job did");
    error->detail =
        pstrdup("The process was terminated, the server stopped or crashed, or the database is a copy "
                "made while the job ran. Nothing that the job wrote was committed.");
    for (const SqlRow &row : run_own_sql(R"(
            SELECT id, schedule_id FROM feature_ext.stored_jobs
            WHERE finished_at IS NULL AND started_at IS NOT NULL AND id <> ALL ($1)
            FOR UPDATE SKIP LOCKED)",
                                         {seated})) {
        fail_job(row.uuid(0), error);
        if (!row.is_null(1))
            disable_if_runs_keep_dying(row.uuid(1));
    }
}

// Returns whether there were any.
bool fail_jobs_of_unfit_owners() {
    bool any = false;
    for (const SqlRow &row : run_own_sql("SELECT DISTINCT owner FROM feature_ext.stored_jobs WHERE "
                                         "finished_at IS NULL AND started_at IS NULL")) {
        const Oid owner = DatumGetObjectId(row.datum(0));
        const ErrorData *obstacle = obstacle_to_running_as(owner);
        if (obstacle == nullptr)
            continue;
        for (const SqlRow &job : run_own_sql(R"(
                SELECT id FROM feature_ext.stored_jobs
                WHERE owner = $1 AND finished_at IS NULL AND started_at IS NULL
                FOR UPDATE SKIP LOCKED)",
                                             {owner}))
            any |= fail_job(job.uuid(0), obstacle);
    }
    return any;
}

// The role with the fewest running jobs goes first, so that one role's backlog does not hold up the others.
// A run waits for those of its upstream tables that were due when it was queued, and for no later ones.
// Returns whether it failed a job instead, whose owner has become unfit since the check above.
bool claim_jobs(int free_seats, Vector<Claim> &claims) {
    bool any_failed = false;
    for (const SqlRow &row : run_own_sql(R"(
            WITH line AS (
                SELECT id, row_number() OVER (PARTITION BY owner ORDER BY started_at, created_at) AS turn
                FROM feature_ext.stored_jobs WHERE finished_at IS NULL
            ), behind AS (
                SELECT run.id
                FROM feature_ext.stored_jobs AS run
                JOIN feature_ext.stored_schedules AS own ON own.id = run.schedule_id
                CROSS JOIN unnest(own.upstream) AS upstream (relation)
                JOIN feature_ext.stored_schedules AS first ON first.relation = upstream.relation
                LEFT JOIN feature_ext.stored_jobs AS ahead
                       ON ahead.schedule_id = first.id AND ahead.finished_at IS NULL
                WHERE run.finished_at IS NULL AND least(first.next_run_at, ahead.scheduled_for) <= run.created_at
            ), chosen AS (
                SELECT id FROM feature_ext.stored_jobs AS job JOIN line USING (id)
                WHERE finished_at IS NULL AND started_at IS NULL AND id NOT IN (TABLE behind)
                ORDER BY turn, created_at
                LIMIT $1 FOR UPDATE OF job SKIP LOCKED
            )
            UPDATE feature_ext.stored_jobs SET started_at = clock_timestamp()
            WHERE id = ANY (ARRAY(TABLE chosen))
            RETURNING id, owner)",
                                         {free_seats})) {
        const Claim claim{row.uuid(0), DatumGetObjectId(row.datum(1))};
        AcceptInvalidationMessages();
        if (const ErrorData *obstacle = obstacle_to_running_as(claim.owner))
            any_failed |= fail_job(claim.job, obstacle);
        else
            claims.push_back(claim);
    }
    return any_failed;
}

bool database_allows_connections() {
    return !run_own_sql("SELECT FROM pg_database WHERE oid = $1 AND datallowconn", {MyDatabaseId}).empty();
}

bool jobs_are_waiting() {
    return !run_own_sql("SELECT FROM feature_ext.stored_jobs WHERE finished_at IS NULL AND started_at IS "
                        "NULL LIMIT 1")
                .empty();
}

// Returns when there will be more to delete. A large backlog goes in parts, so that visits stay short.
TimestampTz delete_expired_jobs() {
    run_own_sql(R"(
        DELETE FROM feature_ext.stored_jobs
        WHERE id = ANY (ARRAY(SELECT id FROM feature_ext.stored_jobs
                              WHERE finished_at <= now() - make_interval(mins => $1)
                              LIMIT 10000 FOR UPDATE SKIP LOCKED)))",
                {job_retention_minutes});
    const SqlRow oldest = run_own_sql("SELECT min(finished_at) FROM feature_ext.stored_jobs")[0];
    if (oldest.is_null(0))
        return DT_NOEND;
    const int64 kept = (int64{job_retention_minutes} + expiry_slack_minutes) * USECS_PER_MINUTE;
    return std::max(DatumGetTimestampTz(oldest.datum(0)) + kept, GetCurrentTimestamp() + USECS_PER_SEC);
}

VisitReport visit(int free_seats, Vector<Claim> &claims) {
    const TimestampTz now = GetCurrentTransactionStartTimestamp();
    // A worker may have been restored from the coordinator's dump, schedules and all.
    if (!OidIsValid(get_extension_oid("feature_ext", true)) || citus::is_worker()) {
        for (const Seat &seat : read_seats())
            if (seat.database == MyDatabaseId)
                ask_to_stop(seat.job);
        return {};
    }
    // Read before the table: a job that has lost its seat by now has committed all that it ever will.
    const SqlValue seated = seated_jobs();
    stop_canceled_jobs(seated);
    if (restore_is_in_progress())
        return {.next_visit = TimestampTzPlusMilliseconds(now, restore_recheck_milliseconds)};

    fail_lost_jobs(seated);
    TimestampTz next_slot = queue_due_runs(seated, now);
    // A run that has just failed may have been holding its schedule back.
    if (fail_jobs_of_unfit_owners())
        next_slot = now;
    // It has been closed since this visit began. The launcher will wait for it to open.
    if (!database_allows_connections())
        return {.next_visit = now};
    if (claim_jobs(free_seats, claims))
        next_slot = now;
    return {.next_visit = std::min(next_slot, delete_expired_jobs()),
            .started_jobs = !claims.empty(),
            .jobs_lack_seats = std::ssize(claims) == free_seats && jobs_are_waiting()};
}

} // namespace
} // namespace feature_ext::jobs

WORKER_MAIN(feature_ext_dispatch) {
    using namespace feature_ext;
    connect_brief_worker();
    MemoryContextSwitchTo(TopMemoryContext);
    jobs::suppress_wakeups();

    Vector<jobs::Claim> claims;
    jobs::VisitReport report;
    run_in_transaction([&] { report = jobs::visit(worker_argument<int>(), claims); });
    // Only now that their start is on disk.
    for (const jobs::Claim &claim : claims)
        jobs::seat_job(claim.job, claim.owner);
    jobs::post_visit_report(report);
}
