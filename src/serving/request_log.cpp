#include "serving/request_log.h"

#include "pg/arguments.h"
#include "pg/sql_values.h"
#include "serving/request.h"

#include <climits>

extern "C" {
#include <access/xact.h>
#include <tcop/utility.h>
#include <utils/guc.h>
}

namespace feature_ext::serving {
namespace {

// A session erases expired rows as it starts to log, and then after so many calls.
constexpr int calls_between_expiries = 100;

int retention_minutes = 30 * 24 * 60;

TimestampTz expired_up_to() {
    return GetCurrentTransactionStartTimestamp() - retention_minutes * USECS_PER_MINUTE;
}

// Erases expired rows at every so many calls. The limit exceeds the number of rows added since the last time,
// so that a backlog shrinks.
void expire_now_and_then(int new_rows) {
    static int calls = 0;
    static int64 rows = 0;
    rows += new_rows;
    if (std::exchange(calls, (calls + 1) % calls_between_expiries) != 0)
        return;
    run_as_extension_owner(R"(
        DELETE FROM feature_ext.stored_requests
        WHERE ctid = ANY (ARRAY(SELECT ctid FROM feature_ext.stored_requests
                                WHERE logged_at <= $1
                                ORDER BY logged_at LIMIT $2 FOR UPDATE SKIP LOCKED)))",
                           {instant(expired_up_to()), bigint(1000 + 2 * std::exchange(rows, 0))});
}

void record(Oid version, const Jsonb *input, const Jsonb *answer) {
    const bool is_array = JB_ROOT_IS_ARRAY(input);
    run_as_extension_owner(
        psprintf("INSERT INTO feature_ext.stored_requests (relation, caller, time_zone, input, answer) "
                 "SELECT $1, pg_get_userbyid($2), $3, %s",
                 is_array ? "jsonb_array_elements($4), jsonb_array_elements($5)" : "$4, $5"),
        {version, GetUserId(), pg_get_timezone_name(session_timezone), input, answer});
    expire_now_and_then(is_array ? static_cast<int>(JB_ROOT_COUNT(input)) : 1);
}

} // namespace

void define_log_settings() {
    DefineCustomIntVariable("feature_ext.request_log_retention", "Sets how long logged requests are kept.",
                            nullptr, &retention_minutes, retention_minutes, 0, INT_MAX, PGC_SUSET,
                            GUC_UNIT_MIN, nullptr, nullptr, nullptr);
}

// After a dump and restore, the old OID may belong to another relation, whose rows must stay.
void pass_log_on(Oid old_view, TimestampTz dropped_at, Oid version) {
    run_as_extension_owner(
        "UPDATE feature_ext.stored_requests SET relation = $3 "
        "WHERE relation = $1 AND logged_at <= $2 AND NOT EXISTS (SELECT FROM pg_class WHERE oid = $1)",
        {old_view, instant(dropped_at), version});
}

Vector<LoggedRequest> logged_requests(Oid version, TimestampTz since, int limit) {
    Vector<LoggedRequest> requests;
    for (const SqlRow &row :
         read_as_extension_owner(R"(
            SELECT input, answer, time_zone, (time_zone, ARRAY(SELECT jsonb_object_keys(input)))::text COLLATE "C"
            FROM (SELECT * FROM feature_ext.stored_requests
                  WHERE relation = $1 AND logged_at >= $2 AND logged_at > $3
                  ORDER BY logged_at DESC LIMIT $4) AS newest
            ORDER BY 4, logged_at)",
                                 {version, instant(since), instant(expired_up_to()), limit}))
        requests.push_back(
            {DatumGetJsonbP(row.datum(0)), DatumGetJsonbP(row.datum(1)), row.string(2), row.string(3)});
    return requests;
}

} // namespace feature_ext::serving

SQL_FUNCTION(feature_ext_request_log_start) {
    PG_RETURN_TIMESTAMPTZ(feature_ext::serving::expired_up_to());
}

SQL_FUNCTION(feature_ext_log_request) {
    using namespace feature_ext;
    using namespace feature_ext::serving;
    PreventCommandIfReadOnly("log_request");
    Jsonb *input = DatumGetJsonbP(required(fcinfo, 1, "input"));
    Jsonb *features = nullptr;
    Oid version = InvalidOid;
    Service::serve(required_text(fcinfo, 0, "service"), optional_text(fcinfo, 2), [&](Service &service) {
        features = answer(service, input);
        version = service.relation();
    });
    record(version, input, features);
    PG_RETURN_JSONB_P(features);
}
