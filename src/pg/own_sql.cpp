#include "pg/own_sql.h"

#include "pg/decoding.h"
#include "pg/extension.h"
#include "pg/memory.h"
#include "pg/trigger_calls.h"

extern "C" {
#include <access/htup_details.h>
#include <access/xact.h>
#include <catalog/namespace.h>
#include <catalog/pg_namespace.h>
#include <executor/spi.h>
#include <tcop/utility.h>
#include <utils/acl.h>
#include <utils/builtins.h>
#include <utils/datum.h>
#include <utils/guc.h>
#include <utils/rel.h>
#include <utils/snapmgr.h>
#include <utils/syscache.h>
}

namespace feature_ext {
namespace {

// The snapshot is taken once the statement has its locks.
void execute(const char *sql, std::initializer_list<SqlValue> parameters, Snapshot (*take_snapshot)()) {
    Vector<Oid> types;
    Vector<Datum> values;
    Vector<char> nulls;
    for (const SqlValue &parameter : parameters) {
        types.push_back(parameter.type);
        values.push_back(parameter.value.value);
        nulls.push_back(parameter.value.isnull ? 'n' : ' ');
    }
    SPIPlanPtr plan = SPI_prepare(sql, static_cast<int>(types.size()), types.data());
    const int result = plan == nullptr
                           ? SPI_result
                           : SPI_execute_snapshot(plan, values.data(), nulls.data(), take_snapshot(),
                                                  InvalidSnapshot, false, true, 0);
    if (result < 0)
        elog(ERROR, "could not run \"%s\": %s", sql, SPI_result_code_string(result));
}

SqlRow copy_row(HeapTuple tuple, TupleDesc columns) {
    auto *values = make_array<NullableDatum>(CurrentMemoryContext, columns->natts);
    for (int column = 0; column < columns->natts; column++) {
        const auto *attribute = TupleDescAttr(columns, column);
        auto &[value, is_null] = values[column];
        value = SPI_getbinval(tuple, columns, column + 1, &is_null);
        if (!is_null)
            value = attribute->attlen == -1 ? PointerGetDatum(PG_DETOAST_DATUM_COPY(value))
                                            : datumCopy(value, attribute->attbyval, attribute->attlen);
    }
    return {values};
}

std::span<const SqlRow> copy_result(MemoryContext context) {
    if (SPI_tuptable == nullptr)
        return {};
    const MemoryScope scope(context);
    auto *rows = make_array<SqlRow>(context, SPI_tuptable->numvals);
    for (uint64 row = 0; row < SPI_tuptable->numvals; row++)
        rows[row] = copy_row(SPI_tuptable->vals[row], SPI_tuptable->tupdesc);
    return {rows, SPI_tuptable->numvals};
}

std::span<const SqlRow> execute_and_copy(const char *sql, std::initializer_list<SqlValue> parameters,
                                         Snapshot (*take_snapshot)()) {
    MemoryContext callers_context = CurrentMemoryContext;
    std::span<const SqlRow> rows;
    as_extension_owner([&] {
        SPI_connect();
        execute(sql, parameters, take_snapshot);
        rows = copy_result(callers_context);
        SPI_finish();
    });
    return rows;
}

} // namespace

SqlValue::SqlValue(const char *text)
    : SqlValue(TEXTOID, text == nullptr ? null_datum : not_null(CStringGetTextDatum(text))) {}

const char *SqlRow::string(int column) const {
    return is_null(column) ? nullptr : TextDatumGetCString(datum(column));
}

void set_until_level_ends(const char *setting, const char *value) {
    set_config_option(setting, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

Oid extension_owner() {
    require_extension("this statement");
    const Oid schema = get_namespace_oid("feature_ext", false);
    HeapTuple tuple = SearchSysCache1(NAMESPACEOID, ObjectIdGetDatum(schema));
    if (!HeapTupleIsValid(tuple))
        elog(ERROR, "cache lookup failed for namespace %u", schema);
    const Oid owner = reinterpret_cast<Form_pg_namespace>(GETSTRUCT(tuple))->nspowner;
    ReleaseSysCache(tuple);
    return owner;
}

SavedRole become_extension_owner() {
    const Oid owner = extension_owner();
    SavedRole saved{InvalidOid, 0, NewGUCNestLevel()};
    GetUserIdAndSecContext(&saved.user, &saved.restrictions);
    SetUserIdAndSecContext(owner,
                           saved.restrictions | SECURITY_LOCAL_USERID_CHANGE | SECURITY_RESTRICTED_OPERATION);
    set_until_level_ends("search_path", "pg_catalog, pg_temp");
    // A wild estimate must not add half a second of compiling to a small query.
    set_until_level_ends("jit", "off");
    return saved;
}

void restore_role(const SavedRole &saved) {
    AtEOXact_GUC(false, saved.settings_level);
    SetUserIdAndSecContext(saved.user, saved.restrictions);
}

std::span<const SqlRow> read_as_extension_owner(const char *sql, std::initializer_list<SqlValue> parameters) {
    return execute_and_copy(sql, parameters, GetActiveSnapshot);
}

std::span<const SqlRow> run_as_extension_owner(const char *sql, std::initializer_list<SqlValue> parameters) {
    // Toasted values are fetched after the statement has let go of its own snapshot.
    PushActiveSnapshot(GetLatestSnapshot());
    const std::span<const SqlRow> rows = execute_and_copy(sql, parameters, GetLatestSnapshot);
    PopActiveSnapshot();
    return rows;
}

void run_utility_as_extension_owner(Node *command) {
    auto *plan = makeNode(PlannedStmt);
    plan->commandType = CMD_UTILITY;
    plan->utilityStmt = command;
    PushActiveSnapshot(GetLatestSnapshot());
    as_extension_owner([&] {
        ProcessUtility(plan, "", false, PROCESS_UTILITY_QUERY, nullptr, nullptr, None_Receiver, nullptr);
    });
    PopActiveSnapshot();
    CommandCounterIncrement();
}

} // namespace feature_ext

SQL_FUNCTION(feature_ext_refuse_other_writers) {
    const TriggerData &call = feature_ext::trigger_call(fcinfo);
    Relation table = call.tg_relation;
    if (!has_privs_of_role(GetUserId(), table->rd_rel->relowner))
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("permission denied for table %s", RelationGetRelationName(table)),
                errdetail("Only the functions of feature_ext write this table."));
    if (TRIGGER_FIRED_BY_TRUNCATE(call.tg_event))
        feature_ext::refuse_published_truncation(table);
    // A tool such as pg_repack gives a table a new TOAST table by no command that an event trigger sees.
    if (feature_ext::is_hidden_from_decoding(RelationGetRelid(table)))
        feature_ext::hide_from_decoding(RelationGetRelid(table));
    PG_RETURN_POINTER(nullptr);
}
