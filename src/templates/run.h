// Runs stored text in the current transaction, with the current user's rights and search path. Parameters are
// a JSON object, or nullptr.
#pragma once

#include "pg/postgres.h"

#include <optional>

extern "C" {
#include <utils/jsonb.h>
#include <utils/uuid.h>
}

namespace feature_ext::templates {

struct RunResult {
    // The rows that were written and not undone. If no statement writes, those of the last SELECT.
    uint64 row_count = 0;
    // The first error that the handler of an outermost block caught, which makes the run a failed one.
    ErrorData *caught = nullptr;
    // The rows of the last plain SELECT that ran and was not undone.
    std::optional<uint64> selected_count;
};

// A job's parameters were checked when it was submitted or scheduled. It must still run if the template has
// since ceased to use one.
enum class UnusedParameters { refused, ignored };

// Plain text is read in the dialect for stored text. It runs only as a job, so unused parameters are ignored.
RunResult run_text(const char *sql, Jsonb *parameters);
RunResult run_template(const pg_uuid_t &id, Jsonb *parameters, UnusedParameters unused);

// These check a job that is submitted or scheduled, for syntax errors and for missing or unused parameters.
void check_text(const char *sql, Jsonb *parameters);
void check_template(const pg_uuid_t &id, Jsonb *parameters);

// Raises an error unless the template exists and the user may run it. Nobody else can drop it before this
// transaction ends.
pg_uuid_t hold_template(const char *name_or_id);

} // namespace feature_ext::templates
