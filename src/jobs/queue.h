// The queue of jobs, which is the table feature_ext.stored_jobs: what may enter it, and how a job ends.
//
// A job ends by an update of its row that only an unfinished job passes. The job's own update commits with
// its output, so whoever reports it as failed first also makes sure that the output is never committed.
#pragma once

#include "jobs/kinds.h"
#include "pg/ids.h"
#include "pg/own_sql.h"

namespace feature_ext::jobs {

// The session's settings that are saved with a task, and applied when it runs.
struct SavedSettings {
    const char *search_path;
    const char *dialect;
    const char *time_zone;

    static SavedSettings current();
    void apply() const;
};

// Why the role cannot connect to this database, or null.
const ErrorData *why_role_cannot_connect(Oid role);

// Raises an error unless jobs can run on this server, as the current user.
void check_jobs_can_run(const char *command);
// Raises an error if the task is too large, or is sure to fail.
void check_task(const Task &task);

// Queues a job for the current user. The name may be null.
pg_uuid_t submit_job(const Task &task, const char *name);

// The value of the column "errors": a list that holds the error, or an empty list for nullptr.
Jsonb *error_list(const ErrorData *error);
ErrorData *make_error(int code, const char *message);

// Records that the job has failed. Returns false, and does nothing, if the job has finished.
bool fail_job(const pg_uuid_t &job, const ErrorData *error);

// Returns false if the job had finished. Its process is stopped once the caller commits.
bool cancel_job(const pg_uuid_t &job);

// Raises the error for a job that does not exist, or that the current user may not see.
[[noreturn]] void fail_for_unknown_job(const pg_uuid_t &job);

} // namespace feature_ext::jobs
