// The record of a dataset's imports. An import's outcome commits with its rows.
#pragma once

#include "datasets/table.h"
#include "pg/worker.h"

namespace feature_ext::datasets {

enum class ImportCause { create, manual, schedule };

struct Import {
    int64 dataset;
    int64 id;
    ImportCause cause;
    TimestampTz start;

    const char *query = nullptr; // with its tags expanded
    Jsonb *snapshots = nullptr;  // see sources.h
    // Equal for two imports that would give the same rows from the same snapshots. See incremental/safety.h.
    std::optional<int64> fingerprint = std::nullopt;
    const char *full_reason = nullptr;                    // why it is not incremental
    std::optional<int64> changed_entities = std::nullopt; // set if the import is incremental
    TableSize size{};
    const ErrorData *error = nullptr;
    BackgroundWorkerHandle *recorder = nullptr;

    const char *status() const { return error == nullptr ? "succeeded" : "failed"; }
    NullableDatum row_count() const {
        return error == nullptr ? not_null(Int64GetDatum(size.rows)) : null_datum;
    }
};

// The caller must hold the lock of lock_dataset().
Import begin_import(int64 dataset, ImportCause cause);

// Starts a worker that records, in a transaction of its own, that the import has begun. Should this
// transaction never commit, the import then counts as failed. Does nothing if no worker process is free.
void record_start(Import &import);

// Records how the import ended, and deletes the dataset's records that are older than
// feature_ext.job_retention.
void record_outcome(const Import &import);

// For a job that committed nothing. The dataset may be gone.
void record_failed_job(int64 dataset, TimestampTz start, const ErrorData *error);

// What the dataset's rows came from.
struct LastSuccess {
    Jsonb *snapshots;
    std::optional<int64> fingerprint;
    TableSize size;
};

// Nothing if no import has succeeded. Raises a serialization failure if this transaction cannot see the rows
// of the last one.
std::optional<LastSuccess> last_success(const Dataset &dataset);

} // namespace feature_ext::datasets
