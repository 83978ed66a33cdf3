#include "jobs/kinds.h"

extern "C" {
#include <executor/spi.h>
}

namespace feature_ext::jobs {
namespace {

Outcome run_sql(const Task &task) {
    SPIExecuteOptions options{};
    options.dest = None_Receiver;
    SPI_connect();
    if (const int result = SPI_execute_extended(task.target, &options); result < 0)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("could not run the job's SQL: %s", SPI_result_code_string(result)));
    const Outcome outcome{.row_count = not_null(UInt64GetDatum(SPI_processed))};
    SPI_finish();
    return outcome;
}

struct Kind {
    std::string_view name;
    Outcome (*run)(const Task &task);
};

constexpr std::array kinds{Kind{"sql", run_sql}};

} // namespace

Task sql_task(const char *sql, Jsonb *parameters) {
    return {"sql", sql, parameters};
}

Task template_task(const char *name_or_id, Jsonb * /*parameters*/) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("template \"%s\" does not exist", name_or_id));
    pg_unreachable();
}

Outcome run_task(const Task &task) {
    const auto *kind = std::ranges::find(kinds, task.kind, &Kind::name);
    if (kind == kinds.end())
        elog(ERROR, "unknown kind of job \"%s\"", task.kind);
    return kind->run(task);
}

} // namespace feature_ext::jobs
