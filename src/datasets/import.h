// An import runs a dataset's query, replaces its rows, and records how that went.
#pragma once

#include "datasets/history.h"
#include "jobs/kinds.h"

namespace feature_ext::datasets {

enum class RefreshMode { incremental_if_possible, full };

// Fills a dataset that this transaction has just made. Any error is raised.
void import_first(const Dataset &dataset);

// The caller must hold the lock of lock_dataset(). A failure is recorded, sent as a warning and returned;
// only a cancel, and the serialization failure of last_success(), are raised.
Import import_in_session(const Dataset &dataset, ImportCause cause, RefreshMode mode);

// The job that a dataset's schedule starts. It locks the dataset, and then imports as above.
jobs::Task import_task(int64 dataset);

} // namespace feature_ext::datasets
