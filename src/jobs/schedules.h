// Schedules, which are the rows of feature_ext.stored_schedules. A schedule is a task and a timetable; each
// of its runs is a job.
#pragma once

#include "jobs/kinds.h"
#include "pg/own_sql.h"

namespace feature_ext::jobs {

// For the current user, with the current search path and dialect.
pg_uuid_t create_schedule(const Task &task, const char *timetable, const char *time_zone);

// These raise an error unless the current user has the privileges of the schedule's owner.
void enable_schedule(const pg_uuid_t &schedule);
void disable_schedule(const pg_uuid_t &schedule);
void trigger_schedule(const pg_uuid_t &schedule);
void drop_schedule(const pg_uuid_t &schedule);

// Queues a run of each schedule that is due, unless its last run is unfinished or its process is among the
// seated jobs. Returns the next slot of any schedule, or DT_NOEND.
TimestampTz queue_due_runs(const SqlValue &seated_jobs, TimestampTz now);

void disable_if_runs_keep_dying(const pg_uuid_t &schedule);

} // namespace feature_ext::jobs
