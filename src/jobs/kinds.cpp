#include "jobs/kinds.h"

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

struct Kind {
    std::string_view name;
    void (*check)(const Task &task);
    Outcome (*run)(const Task &task);
};

constexpr std::array kinds{Kind{"sql", check_sql, run_sql}, Kind{"template", check_template, run_template}};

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

void check_can_start(const Task &task) {
    kind_of(task).check(task);
}

Outcome run_task(const Task &task) {
    return kind_of(task).run(task);
}

} // namespace feature_ext::jobs
