// Tells the launcher when a database may have new work, so that it never has to poll.
#pragma once

#include "pg/hook_calls.h"
#include "pg/postgres.h"

extern "C" {
#include <utils/uuid.h>
}

namespace feature_ext::jobs {

void enable_wakeups();

// Notes the commands that may give a database work, such as CREATE DATABASE from a template.
void run_and_wake_launcher(const UtilityCall &call, NextUtility next);

// Turns wakeups off in a dispatcher or a runner. The launcher looks at their database anyway when they end.
void suppress_wakeups();

// Has the job's process stopped when this transaction commits. The next visit would stop it too, but a visit
// needs a free worker process.
void stop_at_commit(const pg_uuid_t &job);

// A session that has loaded jobs or schedules from a dump holds back all jobs of its database until it ends:
// their tables may not be there yet.
bool restore_is_in_progress();
// Ends this session's hold on jobs. A session that starts to use jobs is no longer restoring.
void end_own_restore();

} // namespace feature_ext::jobs
