// A grant of the history is stored as REFERENCES on one column of the history table. PostgreSQL then dumps
// it, and sees to DROP ROLE and DROP OWNED. By itself that privilege allows nothing, as the column is no key.
#include "snapshots/history_access.h"

#include "pg/extension.h"
#include "pg/own_sql.h"
#include "pg/statements.h"
#include "snapshots/changes.h"
#include "snapshots/history.h"
#include "snapshots/read_query.h"
#include "snapshots/timeline.h"

extern "C" {
#include <access/table.h>
#include <access/xlog.h>
#include <storage/lmgr.h>
#include <tcop/tcopprot.h>
#include <tcop/utility.h>
#include <utils/acl.h>
#include <utils/builtins.h>
#include <utils/inval.h>
#include <utils/lsyscache.h>
#include <utils/plancache.h>
#include <utils/syscache.h>
}

namespace feature_ext::snapshots {
namespace {

bool has_history_privilege(const Tracked &tracked, Oid user) {
    Relation table = table_open(tracked.table, AccessShareLock);
    const Oid owner = table->rd_rel->relowner;
    table_close(table, NoLock);
    const AttrNumber column = get_attnum(tracked.history, removed_column);
    return has_privs_of_role(user, owner) ||
           pg_attribute_aclcheck(tracked.history, column, user, ACL_REFERENCES) == ACLCHECK_OK;
}

// The plan cache itself takes no notice when a role gains or loses a membership, or a database its owner.
void replan_when_roles_change() {
    static bool is_registered = false;
    if (std::exchange(is_registered, true))
        return;
    for (const int cache : {AUTHMEMROLEMEM, AUTHOID, DATABASEOID})
        CacheRegisterSyscacheCallback(
            cache, [](Datum, int, uint32) { ResetPlanCache(); }, 0);
}

Oid role_argument(FunctionCallInfo fcinfo) {
    return get_role_oid_or_public(NameStr(*PG_GETARG_NAME(1)));
}

void change_privilege(const Tracked &tracked, Oid role, const char *verb, const char *preposition) {
    // Without this lock, PostgreSQL would fail the second of two concurrent changes to the privileges.
    LockRelationOid(tracked.history, ShareUpdateExclusiveLock);
    run_as_extension_owner(psprintf(
        "%s REFERENCES (%s) ON %s %s %s", verb, removed_column, qualified_table_name(tracked.history),
        preposition, role == ACL_ID_PUBLIC ? "PUBLIC" : quote_identifier(GetUserNameFromId(role, false))));
}

void change_privilege(FunctionCallInfo fcinfo, const char *verb, const char *preposition) {
    lock_table_as_its_owner(PG_GETARG_OID(0), AccessShareLock);
    const Tracked tracked = require_tracked(PG_GETARG_OID(0));
    change_privilege(tracked, role_argument(fcinfo), verb, preposition);
}

} // namespace

// Before ALTER EXTENSION UPDATE nobody can grant a history, so SELECT suffices, as in version 0.1.0.
bool may_read_history(const Tracked &tracked) {
    replan_when_roles_change();
    return has_history_privilege(tracked, GetUserId()) || awaits_update();
}

bool hides_removed_rows(Oid table, SnapshotId after, SnapshotId last) {
    const Tracked tracked = open_for_reading(table);
    if (may_read_history(tracked))
        return false;
    const auto bound = [](SnapshotId id) { return constant_bound(psprintf(INT64_FORMAT, id)); };
    Query *search =
        make_old_row_search({tracked, SliceRows::removed, bound(after), bound(last), 0, nullptr}, 0);
    constexpr const char *text = "a search for old rows";
    return run_executor(pg_plan_query(search, text, 0, nullptr), text, None_Receiver) > 0;
}

void revoke_all_histories(Oid role) {
    for (const SqlRow &row : run_as_extension_owner(R"(
            SELECT relation FROM feature_ext.tracked_tables JOIN pg_attribute ON attrelid = history
            WHERE attname = $2::name AND $1 IN (SELECT grantee FROM aclexplode(attacl)) ORDER BY relation)",
                                                    {role, removed_column})) {
        const Oid table = DatumGetObjectId(row.datum(0));
        LockRelationOid(table, AccessShareLock);
        if (const std::optional<Tracked> tracked = find_tracked(table))
            change_privilege(*tracked, role, "REVOKE", "FROM");
    }
}

} // namespace feature_ext::snapshots

SQL_FUNCTION(feature_ext_grant_history) {
    PreventCommandIfReadOnly("grant_history()");
    feature_ext::snapshots::change_privilege(fcinfo, "GRANT", "TO");
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_revoke_history) {
    PreventCommandIfReadOnly("revoke_history()");
    feature_ext::snapshots::change_privilege(fcinfo, "REVOKE", "FROM");
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_has_history_privilege) {
    using namespace feature_ext::snapshots;
    PG_RETURN_BOOL(has_history_privilege(require_tracked(PG_GETARG_OID(0)), role_argument(fcinfo)));
}

SQL_FUNCTION(feature_ext_refuse_old_row) {
    using namespace feature_ext::snapshots;
    const char *table = feature_ext::qualified_table_name(PG_GETARG_OID(0));
    // TAIL includes every commit that this statement sees, unless another session has given an earlier id to
    // a commit that it does not see.
    if (is_tail(TextDatumGetCString(PG_GETARG_DATUM(2))) && !RecoveryInProgress() &&
        PG_GETARG_INT64(1) != transaction_stamp_if_any())
        fail_to_serialize(PG_GETARG_OID(0),
                          "A concurrent commit has replaced or deleted rows of the newest "
                          "snapshot, and the user has not been granted the table's history.");
    ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
            errmsg("permission denied for the history of table %s", get_rel_name(PG_GETARG_OID(0))),
            errdetail("The read needs rows that have since been replaced or deleted."),
            errhint("Read up to TAIL, or ask the table's owner for SELECT feature_ext.grant_history(%s, %s).",
                    quote_literal_cstr(table), quote_literal_cstr(GetUserNameFromId(GetUserId(), false))));
}
