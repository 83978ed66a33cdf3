#include "jobs/settings.h"

#include <climits>

extern "C" {
#include <access/htup_details.h>
#include <catalog/pg_authid.h>
#include <utils/guc.h>
#include <utils/syscache.h>
}

namespace feature_ext::jobs {

int max_queued_jobs = 10'000;
int job_retention_minutes = 30 * 24 * 60;

namespace {

int running_jobs_setting = 3;

// The worker processes that jobs leave free: for our launcher, that of logical replication, the dispatcher,
// and a sealer of snapshots.
constexpr int reserved_workers = 4;

} // namespace

int max_running_jobs() {
    return std::min(running_jobs_setting, std::max(1, max_worker_processes - reserved_workers));
}

int max_running_jobs_of(Oid role) {
    return std::min(connection_limit_of(role), std::max(1, max_running_jobs() - 1));
}

int connection_limit_of(Oid role) {
    HeapTuple tuple = SearchSysCache1(AUTHOID, ObjectIdGetDatum(role));
    if (!HeapTupleIsValid(tuple))
        return INT_MAX;
    const auto *form = reinterpret_cast<Form_pg_authid>(GETSTRUCT(tuple));
    const int limit = form->rolsuper || form->rolconnlimit < 0 ? INT_MAX : form->rolconnlimit;
    ReleaseSysCache(tuple);
    return limit;
}

void limit_parallel_workers() {
    const int spare = std::max(0, max_worker_processes - reserved_workers - max_running_jobs());
    if (spare < max_parallel_workers)
        SetConfigOption("max_parallel_workers", psprintf("%d", spare), PGC_USERSET, PGC_S_SESSION);
}

void require_enough_workers() {
    if (max_worker_processes <= reserved_workers)
        ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
                errmsg("jobs cannot run, because max_worker_processes is only %d", max_worker_processes),
                errhint("Set it to at least %d, and restart the server.", reserved_workers + 1));
}

void define_settings() {
    DefineCustomIntVariable("feature_ext.max_running_jobs", "Sets how many jobs run at once on this server.",
                            "Zero holds all jobs in the queue.", &running_jobs_setting, running_jobs_setting,
                            0, INT_MAX, PGC_SIGHUP, 0, nullptr, nullptr, nullptr);
    DefineCustomIntVariable(
        "feature_ext.max_queued_jobs", "Sets how many unfinished jobs a role may have in a database.",
        nullptr, &max_queued_jobs, max_queued_jobs, 0, INT_MAX, PGC_SUSET, 0, nullptr, nullptr, nullptr);
    DefineCustomIntVariable("feature_ext.job_retention", "Sets how long finished jobs are kept.", nullptr,
                            &job_retention_minutes, job_retention_minutes, 1, INT_MAX, PGC_SIGHUP,
                            GUC_UNIT_MIN, nullptr, nullptr, nullptr);
}

} // namespace feature_ext::jobs
