#include "datasets/job.h"

#include "datasets/import.h"

extern "C" {
#include <utils/builtins.h>
}

namespace feature_ext::datasets {
namespace {

jobs::Outcome run(const jobs::Task &task) {
    const Import done = import_as_job(pg_strtoint64(task.target));
    return {done.row_count(), done.error};
}

void note_failure(const jobs::Task &task, TimestampTz start, const ErrorData *error) {
    record_failed_job(pg_strtoint64(task.target), start, error);
}

const jobs::Kind kind("dataset", {.run = run, .note_failure = note_failure});

} // namespace

jobs::Task import_task(int64 dataset) {
    return {kind.name, psprintf(INT64_FORMAT, dataset),
            DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum("{}")))};
}

} // namespace feature_ext::datasets
