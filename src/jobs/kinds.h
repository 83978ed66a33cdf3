// The kinds of work that a job or a schedule can stand for. The queue and the scheduler only store a kind's
// name, with a target and parameters whose meaning is the kind's own.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <datatype/timestamp.h>
#include <utils/jsonb.h>
}

namespace feature_ext::jobs {

struct Task {
    const char *kind;
    const char *target;
    Jsonb *parameters;
};

struct Outcome {
    NullableDatum row_count = null_datum;
    // If set, the job has failed, but what it wrote is committed.
    const ErrorData *error = nullptr;
};

// Defining a constant of this type registers a kind of job when the library is loaded.
struct Kind {
    struct Steps {
        void (*check)(const Task &task) = nullptr;
        Outcome (*run)(const Task &task);
        void (*note_failure)(const Task &task, TimestampTz start, const ErrorData *error) = nullptr;
    };

    Kind(const char *name, const Steps &steps) noexcept;

    const char *name;
    Steps steps;
    const Kind *next;
};

Task sql_task(const char *sql, Jsonb *parameters);
Task template_task(const char *name_or_id, Jsonb *parameters);

// Raises the errors that are certain already, such as a syntax error or a missing parameter.
void check_can_start(const Task &task);

// Runs the task in the current transaction, as the current user.
Outcome run_task(const Task &task);

// Tells the task's kind that its job has failed and committed nothing. It is called in the transaction that
// records the failure, and runs no user's code.
void note_failure(const Task &task, TimestampTz start, const ErrorData *error);

} // namespace feature_ext::jobs
