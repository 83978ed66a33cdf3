// Schedules, which are the rows of feature_ext.stored_schedules. A schedule is a task and a timetable; each
// of its runs is a job.
#pragma once

#include "jobs/kinds.h"
#include "pg/own_sql.h"

namespace feature_ext::jobs {

// Creates a schedule with the current search path and dialect. It belongs to the current user or, if its task
// fills a table, to whoever owns that table.
pg_uuid_t create_schedule(const Task &task, const char *timetable, const char *time_zone,
                          Oid table = InvalidOid);

// Replaces the current user's schedule of this task, if there is one. It stays enabled or disabled.
pg_uuid_t create_or_replace_schedule(const Task &task, const char *timetable, const char *time_zone);

// Whether the schedule exists and belongs to one of the current user's roles.
bool schedule_exists(const pg_uuid_t &schedule);

// These raise an error unless the current user has the privileges of the schedule's owner.
void enable_schedule(const pg_uuid_t &schedule);
void disable_schedule(const pg_uuid_t &schedule);
void trigger_schedule(const pg_uuid_t &schedule);
void drop_schedule(const pg_uuid_t &schedule);
// A null argument keeps its setting.
void retime_schedule(const pg_uuid_t &schedule, const char *timetable, const char *time_zone);
// If the schedule is due at that time, moves it on to its next slot and returns true. The caller then runs
// the task itself.
bool take_due_slot(const pg_uuid_t &schedule, TimestampTz time);

// Queues a run of each schedule that is due, unless its last run is unfinished or still holds a worker slot.
// Returns the next time at which any schedule is due, or DT_NOEND.
TimestampTz queue_due_runs(const SqlValue &jobs_in_slots, TimestampTz now);

void disable_if_runs_keep_dying(const pg_uuid_t &schedule);

} // namespace feature_ext::jobs
