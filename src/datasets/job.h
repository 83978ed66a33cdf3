// An import as a kind of job, which is what a dataset's schedule starts.
#pragma once

#include "jobs/kinds.h"

namespace feature_ext::datasets {

jobs::Task import_task(int64 dataset);

} // namespace feature_ext::datasets
