// An import runs a dataset's query, replaces its rows, and records how that went.
#pragma once

#include "datasets/history.h"

namespace feature_ext::datasets {

enum class Extent { least, full };

// Of a dataset that this transaction has just made. Raises any error.
void import_first(const Dataset &dataset);

// The caller must have its turn. A failure is recorded, sent as a warning and returned; only a cancel, and
// the serialization failure of last_success(), are raised.
Import import_in_session(const Dataset &dataset, Cause cause, Extent extent);

// Likewise for a job, which takes its turn here.
Import import_as_job(int64 dataset);

} // namespace feature_ext::datasets
