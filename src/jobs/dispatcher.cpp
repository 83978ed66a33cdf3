// The dispatcher: a short visit to one database, which brings its queue up to date and then leaves. It runs
// no user's code. It skips rows that others have locked, since their transaction's end brings another visit.
#include "jobs/queue.h"
#include "jobs/schedules.h"
#include "jobs/settings.h"
#include "jobs/shared_state.h"
#include "jobs/wakeups.h"
#include "pg/citus.h"
#include "pg/extension.h"
#include "pg/worker.h"

extern "C" {
#include <access/xact.h>
#include <commands/dbcommands.h>
#include <utils/array.h>
#include <utils/inval.h>
#include <utils/timestamp.h>
}

namespace feature_ext::jobs {
namespace {

// The end of a restoring session brings a visit. This interval covers a session that releases its locks but
// stays connected.
constexpr int restore_recheck_milliseconds = 60'000;
// Expired jobs wait a little, to be deleted together.
constexpr int expiry_slack_minutes = 60;

struct Claim {
    pg_uuid_t job;
    Oid owner;
};

SqlValue jobs_in_slots() {
    ArrayBuildState *jobs = initArrayResult(UUIDOID, CurrentMemoryContext, false);
    for (const WorkerSlot &slot : read_slots())
        if (slot.database == MyDatabaseId)
            accumArrayResult(jobs, PointerGetDatum(&slot.job), false, UUIDOID, CurrentMemoryContext);
    return {UUIDARRAYOID, makeArrayResult(jobs, CurrentMemoryContext)};
}

void stop_canceled_jobs(const SqlValue &in_slots) {
    for (const SqlRow &row : run_as_extension_owner(R"(
            SELECT id FROM unnest($1) AS in_slots (id) LEFT JOIN feature_ext.stored_jobs AS job USING (id)
            WHERE job.id IS NULL OR job.errors @> '[{"code": "57014"}]')",
                                                    {in_slots}))
        ask_to_stop(row.uuid(0));
}

// Fails the jobs that have started but have no worker slot. They are never run again, since one of them may
// have crashed the server.
void fail_lost_jobs(const SqlValue &in_slots) {
    ErrorData *error = make_error(ERRCODE_CRASH_SHUTDOWN, "the job's process ended before the job did");
    error->detail =
        pstrdup("The process was terminated, the server stopped or crashed, or the database is a copy "
                "made while the job ran. Nothing that the job wrote was committed.");
    for (const SqlRow &row : run_as_extension_owner(R"(
            SELECT id, schedule_id FROM feature_ext.stored_jobs
            WHERE finished_at IS NULL AND started_at IS NOT NULL AND id <> ALL ($1)
            FOR UPDATE SKIP LOCKED)",
                                                    {in_slots})) {
        fail_job(row.uuid(0), error);
        if (!row.is_null(1))
            disable_if_runs_keep_dying(row.uuid(1));
    }
}

// Fails the queued jobs of roles that can no longer connect. Returns whether there were any.
bool fail_jobs_whose_owners_cannot_connect() {
    bool any = false;
    for (const SqlRow &row :
         run_as_extension_owner("SELECT DISTINCT owner FROM feature_ext.stored_jobs WHERE "
                                "finished_at IS NULL AND started_at IS NULL")) {
        const Oid owner = DatumGetObjectId(row.datum(0));
        const ErrorData *obstacle = why_role_cannot_connect(owner);
        if (obstacle == nullptr)
            continue;
        for (const SqlRow &job : run_as_extension_owner(R"(
                SELECT id FROM feature_ext.stored_jobs
                WHERE owner = $1 AND finished_at IS NULL AND started_at IS NULL
                FOR UPDATE SKIP LOCKED)",
                                                        {owner}))
            any |= fail_job(job.uuid(0), obstacle);
    }
    return any;
}

// The owner of each job that is running in any database, or that this visit has claimed. A role is listed
// once for each job.
Vector<Oid> running_roles(const Vector<Claim> &claims) {
    Vector<Oid> roles;
    for (const WorkerSlot &slot : read_taken_slots())
        roles.push_back(slot.role);
    for (const Claim &claim : claims)
        roles.push_back(claim.owner);
    return roles;
}

SqlValue oid_array(const Vector<Oid> &oids) {
    ArrayBuildState *array = initArrayResult(OIDOID, CurrentMemoryContext, false);
    for (const Oid oid : oids)
        accumArrayResult(array, ObjectIdGetDatum(oid), false, OIDOID, CurrentMemoryContext);
    return {OIDARRAYOID, makeArrayResult(array, CurrentMemoryContext)};
}

// The role with the fewest running jobs goes first, so that one role's backlog does not hold up the others.
// A run waits for those of its upstream tables that were due when it was queued, and for no later ones.
std::optional<Claim> claim_next_job(const Vector<Oid> &running) {
    Vector<Oid> at_limit;
    std::ranges::copy_if(running, std::back_inserter(at_limit), [&](Oid role) {
        return std::ranges::count(running, role) >= max_running_jobs_of(role);
    });
    const auto claimed = run_as_extension_owner(R"(
        WITH behind AS (
            SELECT run.id
            FROM feature_ext.stored_jobs AS run
            JOIN feature_ext.stored_schedules AS own ON own.id = run.schedule_id
            CROSS JOIN unnest(own.upstream) AS upstream (relation)
            JOIN feature_ext.stored_schedules AS first ON first.relation = upstream.relation
            LEFT JOIN feature_ext.stored_jobs AS ahead
                   ON ahead.schedule_id = first.id AND ahead.finished_at IS NULL
            WHERE run.finished_at IS NULL AND least(first.next_run_at, ahead.scheduled_for) <= run.created_at
        ), chosen AS (
            SELECT id FROM feature_ext.stored_jobs AS job
            WHERE finished_at IS NULL AND started_at IS NULL AND owner::oid <> ALL ($2)
              AND id NOT IN (TABLE behind)
            ORDER BY cardinality(array_positions($1, owner::oid)), created_at
            LIMIT 1 FOR UPDATE OF job SKIP LOCKED
        )
        UPDATE feature_ext.stored_jobs SET started_at = clock_timestamp()
        WHERE id = (TABLE chosen)
        RETURNING id, owner)",
                                                {oid_array(running), oid_array(at_limit)});
    if (claimed.empty())
        return std::nullopt;
    return Claim{claimed[0].uuid(0), DatumGetObjectId(claimed[0].datum(1))};
}

// Claims jobs for the free slots. Returns true if it stopped early to fail a job whose owner has just lost
// the right to connect.
bool claim_jobs(int free_slots, Vector<Claim> &claims) {
    while (std::ssize(claims) < free_slots) {
        const std::optional<Claim> claim = claim_next_job(running_roles(claims));
        if (!claim)
            break;
        AcceptInvalidationMessages();
        if (const ErrorData *obstacle = why_role_cannot_connect(claim->owner))
            return fail_job(claim->job, obstacle);
        claims.push_back(*claim);
    }
    return false;
}

bool database_allows_connections() {
    return !run_as_extension_owner("SELECT FROM pg_database WHERE oid = $1 AND datallowconn", {MyDatabaseId})
                .empty();
}

bool jobs_are_waiting() {
    return !run_as_extension_owner(
                "SELECT FROM feature_ext.stored_jobs WHERE finished_at IS NULL AND started_at IS "
                "NULL LIMIT 1")
                .empty();
}

// Deletes expired jobs, and returns the time at which there will be more. A large backlog is deleted in
// parts, so that visits stay short.
TimestampTz delete_expired_jobs() {
    run_as_extension_owner(R"(
        DELETE FROM feature_ext.stored_jobs
        WHERE id = ANY (ARRAY(SELECT id FROM feature_ext.stored_jobs
                              WHERE finished_at <= now() - make_interval(mins => $1)
                              LIMIT 10000 FOR UPDATE SKIP LOCKED)))",
                           {job_retention_minutes});
    const SqlRow oldest = run_as_extension_owner("SELECT min(finished_at) FROM feature_ext.stored_jobs")[0];
    if (oldest.is_null(0))
        return DT_NOEND;
    const int64 kept = (int64{job_retention_minutes} + expiry_slack_minutes) * USECS_PER_MINUTE;
    return std::max(DatumGetTimestampTz(oldest.datum(0)) + kept, GetCurrentTimestamp() + USECS_PER_SEC);
}

void log_wait_for_update() {
    ereport(
        LOG,
        errmsg("jobs and schedules in database \"%s\" wait for an update of the extension \"feature_ext\"",
               get_database_name(MyDatabaseId)),
        errhint("Run ALTER EXTENSION feature_ext UPDATE in that database."));
}

VisitReport visit(VisitOrder order, Vector<Claim> &claims) {
    const TimestampTz now = GetCurrentTransactionStartTimestamp();
    // A Citus worker runs no jobs, though it may have been restored from a dump that has the coordinator's
    // schedules.
    if (!has_extension() || citus::is_worker()) {
        for (const WorkerSlot &slot : read_slots())
            if (slot.database == MyDatabaseId)
                ask_to_stop(slot.job);
        return {};
    }
    // ALTER EXTENSION brings the next visit.
    if (awaits_update()) {
        if (!order.awaited_update)
            log_wait_for_update();
        return {.awaits_update = true};
    }
    // The slots are read before the table, because a job that has lost its slot by now has committed all that
    // it ever will.
    const SqlValue in_slots = jobs_in_slots();
    stop_canceled_jobs(in_slots);
    if (restore_is_in_progress())
        return {.next_visit = TimestampTzPlusMilliseconds(now, restore_recheck_milliseconds)};

    fail_lost_jobs(in_slots);
    TimestampTz next_slot = queue_due_runs(in_slots, now);
    // A run that has just failed may have been holding its schedule back.
    if (fail_jobs_whose_owners_cannot_connect())
        next_slot = now;
    // The database has stopped allowing connections since this visit began. The launcher will wait until it
    // allows them again.
    if (!database_allows_connections())
        return {.next_visit = now};
    if (claim_jobs(order.free_slots, claims))
        next_slot = now;
    return {.next_visit = std::min(next_slot, delete_expired_jobs()),
            .started_jobs = !claims.empty(),
            .jobs_are_waiting = jobs_are_waiting()};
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
    run_in_transaction([&] { report = jobs::visit(worker_argument<jobs::VisitOrder>(), claims); });
    // Slots are assigned only after the commit, so that no job runs before its start is on disk.
    for (const jobs::Claim &claim : claims)
        jobs::assign_slot(claim.job, claim.owner);
    jobs::post_visit_report(report);
}
