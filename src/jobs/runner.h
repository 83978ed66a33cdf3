// The process that runs one job.
#pragma once

namespace feature_ext::jobs {

bool is_running_job();

} // namespace feature_ext::jobs
