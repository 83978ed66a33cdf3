#include "jobs/queue.h"

#include "dialect/setting.h"
#include "jobs/settings.h"
#include "jobs/shared_state.h"
#include "jobs/wakeups.h"
#include "pg/citus.h"
#include "pg/extension.h"

extern "C" {
#include <access/htup_details.h>
#include <catalog/namespace.h>
#include <catalog/pg_authid.h>
#include <commands/dbcommands.h>
#include <mb/pg_wchar.h>
#include <utils/builtins.h>
#include <utils/guc.h>
#include <utils/syscache.h>
#include <utils/timestamp.h>
}

namespace feature_ext::jobs {
namespace {

constexpr size_t max_task_bytes = 16 << 20;
constexpr size_t max_name_bytes = 1024;
constexpr int max_message_bytes = 16 << 10;

void check_bytes(const char *what, size_t bytes, size_t limit) {
    if (bytes > limit)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("%s is too long", what),
                errdetail("It has %zu bytes, and the limit is %zu.", bytes, limit));
}

void check_queue_has_room() {
    const auto queued = run_as_extension_owner(
        "SELECT count(*) FROM feature_ext.stored_jobs WHERE owner = $1 AND finished_at IS NULL",
        {GetUserId()});
    if (DatumGetInt64(queued[0].datum(0)) >= max_queued_jobs)
        ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
                errmsg("role \"%s\" has too many unfinished jobs", GetUserNameFromId(GetUserId(), false)),
                errdetail("The limit is %d.", max_queued_jobs),
                errhint("Wait for some or cancel them, or increase feature_ext.max_queued_jobs."));
}

bool may_connect(Oid role) {
    return DatumGetBool(DirectFunctionCall3(has_database_privilege_id_id, ObjectIdGetDatum(role),
                                            ObjectIdGetDatum(MyDatabaseId), CStringGetTextDatum("CONNECT")));
}

const char *clipped(const char *text) {
    if (text == nullptr)
        return nullptr;
    return pnstrdup(text, pg_mbcliplen(text, static_cast<int>(strlen(text)), max_message_bytes));
}

} // namespace

SavedSettings SavedSettings::current() {
    return {pstrdup(namespace_search_path), dialect::switches_of(dialect::dialect_for_stored_text()).name,
            pstrdup(pg_get_timezone_name(session_timezone))};
}

void SavedSettings::apply() const {
    SetConfigOption("search_path", search_path, PGC_USERSET, PGC_S_SESSION);
    SetConfigOption("feature_ext.dialect", dialect, PGC_USERSET, PGC_S_SESSION);
    SetConfigOption("TimeZone", time_zone, PGC_USERSET, PGC_S_SESSION);
}

const ErrorData *why_role_cannot_connect(Oid role) {
    HeapTuple tuple = SearchSysCacheCopy1(AUTHOID, ObjectIdGetDatum(role));
    if (!HeapTupleIsValid(tuple))
        return make_error(ERRCODE_UNDEFINED_OBJECT, psprintf("role with OID %u has been dropped", role));
    const auto *form = reinterpret_cast<Form_pg_authid>(GETSTRUCT(tuple));
    if (!form->rolcanlogin)
        return make_error(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION,
                          psprintf("role \"%s\" is not permitted to log in", NameStr(form->rolname)));
    if (connection_limit_of(role) == 0)
        return make_error(ERRCODE_TOO_MANY_CONNECTIONS,
                          psprintf("role \"%s\" has a connection limit of 0", NameStr(form->rolname)));
    if (!may_connect(role))
        return make_error(ERRCODE_INSUFFICIENT_PRIVILEGE,
                          psprintf("role \"%s\" is not permitted to connect to database \"%s\"",
                                   NameStr(form->rolname), get_database_name(MyDatabaseId)));
    return nullptr;
}

void check_jobs_can_run(const char *command) {
    PreventCommandDuringRecovery(command);
    PreventCommandIfReadOnly(command);
    if (citus::is_worker())
        ereport(
            ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("cannot execute %s on a Citus worker", command),
            errdetail("Jobs and schedules run on the coordinator alone."),
            errhint("Connect to the coordinator, and call it in a query that reads no distributed table."));
    require_preloading();
    require_update(command);
    require_enough_workers();
    if (const ErrorData *obstacle = why_role_cannot_connect(GetUserId()))
        ereport(ERROR, errcode(obstacle->sqlerrcode), errmsg("%s", obstacle->message),
                errdetail("A job connects as the role that submitted or scheduled it."),
                errhint("Use a role that has LOGIN, and CONNECT on this database."));
    end_own_restore();
}

void check_task(const Task &task) {
    check_bytes("the SQL of a job", strlen(task.target), max_task_bytes);
    check_bytes("the parameter object of a job", VARSIZE(task.parameters), max_task_bytes);
    check_can_start(task);
}

pg_uuid_t submit_job(const Task &task, const char *name) {
    check_task(task);
    check_bytes("the name of a job", name == nullptr ? 0 : strlen(name), max_name_bytes);
    check_queue_has_room();
    const SavedSettings settings = SavedSettings::current();
    return run_as_extension_owner(R"(
        INSERT INTO feature_ext.stored_jobs (name, owner, kind, target, parameters, search_path, dialect, time_zone)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
        RETURNING id)",
                                  {name, GetUserId(), task.kind, task.target, task.parameters,
                                   settings.search_path, settings.dialect, settings.time_zone})[0]
        .uuid(0);
}

Jsonb *error_list(const ErrorData *error) {
    JsonbParseState *state = nullptr;
    const auto push_string = [&](JsonbIteratorToken token, const char *text) {
        JsonbValue value{.type = jbvString, .val{}};
        value.val.string = {static_cast<int>(strlen(text)), pstrdup(text)};
        pushJsonbValue(&state, token, &value);
    };
    pushJsonbValue(&state, WJB_BEGIN_ARRAY, nullptr);
    if (error != nullptr) {
        const std::pair<const char *, const char *> fields[]{{"code", unpack_sql_state(error->sqlerrcode)},
                                                             {"message", error->message},
                                                             {"detail", error->detail},
                                                             {"hint", error->hint},
                                                             {"context", error->context}};
        pushJsonbValue(&state, WJB_BEGIN_OBJECT, nullptr);
        for (const auto &[key, text] : fields) {
            if (text == nullptr)
                continue;
            push_string(WJB_KEY, key);
            push_string(WJB_VALUE, clipped(text));
        }
        pushJsonbValue(&state, WJB_END_OBJECT, nullptr);
    }
    return JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_ARRAY, nullptr));
}

ErrorData *make_error(int code, const char *message) {
    auto *error = make<ErrorData>();
    error->sqlerrcode = code;
    error->message = pstrdup(message);
    return error;
}

bool fail_job(const pg_uuid_t &job, const ErrorData *error) {
    const auto failed = run_as_extension_owner(R"(
        UPDATE feature_ext.stored_jobs SET finished_at = clock_timestamp(), errors = $2
        WHERE id = $1 AND finished_at IS NULL
        RETURNING kind, target, parameters, coalesce(started_at, finished_at))",
                                               {job, error_list(error)});
    for (const SqlRow &row : failed)
        note_failure({row.string(0), row.string(1), DatumGetJsonbP(row.datum(2))},
                     DatumGetTimestampTz(row.datum(3)), error);
    return !failed.empty();
}

bool cancel_job(const pg_uuid_t &job) {
    const auto visible = run_as_extension_owner(
        "SELECT FROM feature_ext.stored_jobs WHERE id = $1 AND pg_has_role($2, owner, 'USAGE')",
        {job, GetUserId()});
    if (visible.empty())
        fail_for_unknown_job(job);
    if (!fail_job(job, make_error(ERRCODE_QUERY_CANCELED, "the job was canceled")))
        return false;
    stop_at_commit(job);
    return true;
}

void fail_for_unknown_job(const pg_uuid_t &job) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("job %s does not exist", id_text(job)),
            errhint("The view feature_ext.queries lists the jobs of your roles. Finished jobs are kept for "
                    "feature_ext.job_retention."));
    pg_unreachable();
}

} // namespace feature_ext::jobs
