// The settings that limit jobs.
#pragma once

#include "pg/postgres.h"

namespace feature_ext::jobs {

extern int max_queued_jobs;
extern int job_retention_minutes;

// The setting feature_ext.max_running_jobs, lowered if need be so that other background work still finds
// worker processes.
int max_running_jobs();

// How many jobs of the role may run at once, in all databases together. The limit leaves a worker slot to
// other roles, unless there is only one, and is at most the role's connection limit.
int max_running_jobs_of(Oid role);

// The role's CONNECTION LIMIT, or INT_MAX if none applies.
int connection_limit_of(Oid role);

// Keeps a job's parallel queries from taking the worker processes that other jobs and visits need. It is
// called in the job's process.
void limit_parallel_workers();

void require_enough_workers();

void define_settings();

} // namespace feature_ext::jobs
