// Waiting for a job to finish.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <datatype/timestamp.h>
#include <utils/uuid.h>
}

namespace feature_ext::jobs {

// Reports progress as notices, and a failed job as a warning. Raises an error at the deadline, and where the
// wait could never end. With `may_commit`, it commits a transaction that has submitted the job instead.
void wait_for_job(pg_uuid_t job, TimestampTz deadline, bool may_commit);

} // namespace feature_ext::jobs
