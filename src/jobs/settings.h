// The settings that limit jobs.
#pragma once

namespace feature_ext::jobs {

extern int max_queued_jobs;
extern int job_retention_minutes;

// The setting, lowered if need be so that other background work still finds worker processes.
int max_running_jobs();

// In a job's process. Keeps parallel queries from taking the processes that jobs and visits need.
void limit_parallel_workers();

void require_enough_workers();

void define_settings();

} // namespace feature_ext::jobs
