#include "jobs/kinds.h"

#include "datasets/import.h"
#include "pg/ids.h"
#include "templates/run.h"

namespace feature_ext::jobs {
namespace {

Outcome outcome_of(const templates::Outcome &run) {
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
    return outcome_of(templates::run_template(id_from_text(task.target), task.parameters));
}

Outcome run_dataset(const Task &task) {
    const datasets::Import done = datasets::import_as_job(pg_strtoint64(task.target));
    return {done.row_count(), done.error};
}

void note_failed_dataset(const Task &task, TimestampTz start, const ErrorData *error) {
    datasets::record_failed_job(pg_strtoint64(task.target), start, error);
}

struct Kind {
    std::string_view name;
    void (*check)(const Task &task);
    Outcome (*run)(const Task &task);
    void (*note_failure)(const Task &task, TimestampTz start, const ErrorData *error) = nullptr;
};

constexpr std::array kinds{Kind{"sql", check_sql, run_sql}, Kind{"template", check_template, run_template},
                           Kind{"dataset", [](const Task & /*task*/) {}, run_dataset, note_failed_dataset}};

const Kind &kind_of(const Task &task) {
    const auto *kind = std::ranges::find(kinds, task.kind, &Kind::name);
    if (kind == kinds.end())
        elog(ERROR, "unknown kind of job \"%s\"", task.kind);
    return *kind;
}

} // namespace

Task sql_task(const char *sql, Jsonb *parameters) {
    return {"sql", sql, parameters};
}

Task template_task(const char *name_or_id, Jsonb *parameters) {
    return {"template", id_text(templates::hold_template(name_or_id)), parameters};
}

Task dataset_task(int64 id) {
    return {"dataset", psprintf(INT64_FORMAT, id),
            DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum("{}")))};
}

void check_can_start(const Task &task) {
    kind_of(task).check(task);
}

Outcome run_task(const Task &task) {
    return kind_of(task).run(task);
}

void note_failure(const Task &task, TimestampTz start, const ErrorData *error) {
    // A job of an unknown kind must be able to fail.
    const auto *kind = std::ranges::find(kinds, task.kind, &Kind::name);
    if (kind != kinds.end() && kind->note_failure != nullptr)
        kind->note_failure(task, start, error);
}

} // namespace feature_ext::jobs
