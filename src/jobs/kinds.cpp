#include "jobs/kinds.h"

#include "pg/ids.h"
#include "templates/run.h"

#include <utility>

namespace feature_ext::jobs {
namespace {

const Kind *first_kind = nullptr;

Outcome outcome_of(const templates::RunResult &run) {
    return {not_null(UInt64GetDatum(run.row_count)), run.caught};
}

void check_sql(const Task &task) {
    templates::check_text(task.target, task.parameters);
}

Outcome run_sql(const Task &task) {
    return outcome_of(templates::run_text(task.target, task.parameters));
}

void check_template(const Task &task) {
    templates::check_template(id_from_text(task.target), task.parameters);
}

Outcome run_template(const Task &task) {
    return outcome_of(templates::run_template(id_from_text(task.target), task.parameters,
                                              templates::UnusedParameters::ignored));
}

const Kind sql_kind("sql", {.check = check_sql, .run = run_sql});
const Kind template_kind("template", {.check = check_template, .run = run_template});

const Kind *find_kind(const Task &task) {
    const Kind *kind = first_kind;
    while (kind != nullptr && strcmp(kind->name, task.kind) != 0)
        kind = kind->next;
    return kind;
}

const Kind::Steps &steps_of(const Task &task) {
    const Kind *kind = find_kind(task);
    if (kind == nullptr)
        elog(ERROR, "unknown kind of job \"%s\"", task.kind);
    return kind->steps;
}

} // namespace

Kind::Kind(const char *name, const Steps &steps) noexcept
    : name(name), steps(steps), next(std::exchange(first_kind, this)) {}

Task sql_task(const char *sql, Jsonb *parameters) {
    return {sql_kind.name, sql, parameters};
}

Task template_task(const char *name_or_id, Jsonb *parameters) {
    return {template_kind.name, id_text(templates::hold_template(name_or_id)), parameters};
}

void check_can_start(const Task &task) {
    if (const auto check = steps_of(task).check)
        check(task);
}

Outcome run_task(const Task &task) {
    return steps_of(task).run(task);
}

void note_failure(const Task &task, TimestampTz start, const ErrorData *error) {
    // A job of an unknown kind must be able to fail.
    const Kind *kind = find_kind(task);
    if (kind != nullptr && kind->steps.note_failure != nullptr)
        kind->steps.note_failure(task, start, error);
}

} // namespace feature_ext::jobs
