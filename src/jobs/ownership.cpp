// A role that owns templates or schedules has an entry in pg_shdepend for the table that holds them, so that
// DROP ROLE is refused in every database of the server. A trigger on each table keeps the entries.
//
// No transaction waits for another to change pg_shdepend. One that cannot get its lock adds a second entry or
// leaves an unused one, which DROP OWNED or DROP ROLE in this database removes.
#include "jobs/ownership.h"

#include "definitions/owners.h"
#include "jobs/wakeups.h"
#include "pg/extension.h"
#include "pg/memory.h"
#include "pg/own_sql.h"
#include "pg/trigger_calls.h"
#include "templates/store.h"

extern "C" {
#include <access/genam.h>
#include <access/htup_details.h>
#include <access/table.h>
#include <access/xact.h>
#include <catalog/dependency.h>
#include <catalog/indexing.h>
#include <catalog/pg_authid.h>
#include <catalog/pg_shdepend.h>
#include <executor/spi.h>
#include <storage/lock.h>
#include <tcop/utility.h>
#include <utils/acl.h>
#include <utils/builtins.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/rel.h>
}

namespace feature_ext::jobs {
namespace {

// The entries look like those of privileges, because SHARED_DEPENDENCY_OWNER would make DROP OWNED drop the
// whole table.
constexpr SharedDependencyType entry_kind = SHARED_DEPENDENCY_ACL;

// Relying on an entry takes a share lock, and removing one takes an exclusive lock.
bool try_lock_entries(Oid table, Oid role, LOCKMODE mode) {
    LOCKTAG tag;
    SET_LOCKTAG_OBJECT(tag, MyDatabaseId, table, role, 0);
    return LockAcquire(&tag, mode, false, true) != LOCKACQUIRE_NOT_AVAIL;
}

Vector<ItemPointerData> find_entries(Oid table, Oid role) {
    std::array<ScanKeyData, 3> keys;
    ScanKeyInit(keys.data(), Anum_pg_shdepend_dbid, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(MyDatabaseId));
    ScanKeyInit(&keys[1], Anum_pg_shdepend_classid, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(RelationRelationId));
    ScanKeyInit(&keys[2], Anum_pg_shdepend_objid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(table));
    Relation catalog = table_open(SharedDependRelationId, AccessShareLock);
    SysScanDesc scan =
        systable_beginscan(catalog, SharedDependDependerIndexId, true, nullptr, keys.size(), keys.data());
    Vector<ItemPointerData> entries;
    while (HeapTuple tuple = systable_getnext(scan)) {
        const auto *entry = reinterpret_cast<Form_pg_shdepend>(GETSTRUCT(tuple));
        if (entry->refobjid == role && entry->deptype == entry_kind && entry->objsubid == 0)
            entries.push_back(tuple->t_self);
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return entries;
}

void add_entry(Oid table, Oid role) {
    if (try_lock_entries(table, role, ShareLock) && !find_entries(table, role).empty())
        return;
    ObjectAddress dependent{RelationRelationId, table, 0};
    ObjectAddress owner{AuthIdRelationId, role, 0};
    recordSharedDependencyOn(&dependent, &owner, entry_kind);
    CommandCounterIncrement();
}

// The entries are read before the rows, so that none is removed whose row has committed in between. A role
// that was granted privileges on the table needs its entry for those.
void remove_entries_if_unused(Oid table, Oid role) {
    if (!try_lock_entries(table, role, ExclusiveLock))
        return;
    Vector<ItemPointerData> entries = find_entries(table, role);
    const char *uses = psprintf(R"(
        SELECT FROM feature_ext.%s WHERE owner = $1
        UNION ALL
        SELECT FROM pg_class, aclexplode(relacl) WHERE oid = $2 AND $1 IN (grantee, grantor) AND $1 <> relowner
        LIMIT 1)",
                                quote_identifier(get_rel_name(table)));
    if (entries.empty() || !run_as_extension_owner(uses, {role, table}).empty())
        return;
    Relation catalog = table_open(SharedDependRelationId, RowExclusiveLock);
    for (ItemPointerData &entry : entries)
        CatalogTupleDelete(catalog, &entry);
    table_close(catalog, RowExclusiveLock);
    CommandCounterIncrement();
}

// A schedule that belongs to a table has no owner of its own, and gives InvalidOid.
Oid owner_in(Relation table, HeapTuple row) {
    bool is_null = false;
    const Datum owner = SPI_getbinval(row, table->rd_att, SPI_fnumber(table->rd_att, "owner"), &is_null);
    return is_null ? InvalidOid : DatumGetObjectId(owner);
}

void note_owner_change(const TriggerData &call) {
    Relation table = call.tg_relation;
    if (!TRIGGER_FIRED_FOR_ROW(call.tg_event) || RelationGetNamespace(table) != own_schema())
        ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
                errmsg("note_owner() must be fired for each row of a table of feature_ext"));
    if (!TRIGGER_FIRED_BY_DELETE(call.tg_event)) {
        HeapTuple row = TRIGGER_FIRED_BY_UPDATE(call.tg_event) ? call.tg_newtuple : call.tg_trigtuple;
        if (const Oid owner = owner_in(table, row); OidIsValid(owner))
            add_entry(RelationGetRelid(table), owner);
    }
    if (!TRIGGER_FIRED_BY_INSERT(call.tg_event))
        if (const Oid owner = owner_in(table, call.tg_trigtuple); OidIsValid(owner))
            remove_entries_if_unused(RelationGetRelid(table), owner);
}

// Removes the role's entries for the tables in which it owns no row.
void remove_unused_dependencies(Oid role) {
    for (const char *table : {"stored_templates", "stored_schedules"})
        remove_entries_if_unused(get_relname_relid(table, own_schema()), role);
}

// The roles that a statement names, or none if PostgreSQL is going to refuse the statement for lack of
// privileges.
Vector<Oid> permitted_roles(const List *specifications) {
    Vector<Oid> roles;
    const ListCell *cell = nullptr;
    foreach (cell, specifications)
        roles.push_back(get_rolespec_oid(lfirst_node(RoleSpec, cell), false));
    if (!std::ranges::all_of(roles, [](Oid role) { return has_privs_of_role(GetUserId(), role); }))
        roles.clear();
    return roles;
}

// A running job stays with the role that its process is connected as.
void reassign_owned(const ReassignOwnedStmt *statement) {
    for (const Oid role : permitted_roles(statement->roles)) {
        const Oid new_owner = get_rolespec_oid(statement->newrole, false);
        if (role == new_owner || !has_privs_of_role(GetUserId(), new_owner))
            continue;
        templates::reassign_templates(role, new_owner);
        definitions::reassign_owned(role, new_owner);
        run_as_extension_owner("UPDATE feature_ext.stored_schedules SET owner = $2 WHERE owner = $1",
                               {role, new_owner});
        run_as_extension_owner(
            "UPDATE feature_ext.stored_jobs SET owner = $2 WHERE owner = $1 AND state <> 'IN_PROGRESS'",
            {role, new_owner});
        remove_unused_dependencies(role);
    }
}

void drop_templates_and_schedules(Oid role) {
    templates::delete_templates(role);
    run_as_extension_owner("DELETE FROM feature_ext.stored_schedules WHERE owner = $1", {role});
    remove_unused_dependencies(role);
}

void drop_jobs(Oid role) {
    for (const SqlRow &job : run_as_extension_owner(R"(
            WITH dropped AS (DELETE FROM feature_ext.stored_jobs WHERE owner = $1 RETURNING id, state)
            SELECT id FROM dropped WHERE state = 'IN_PROGRESS')",
                                                    {role}))
        stop_at_commit(job.uuid(0));
}

// Refuses to drop a role that owns templates, schedules or unfinished jobs. The entries in pg_shdepend would
// refuse most such roles too, but could not name what they own.
void check_owns_nothing(Oid role) {
    const SqlRow owned = run_as_extension_owner(R"(
        SELECT string_agg(description, E'\n') FROM (
            SELECT 'owner of template ' || id FROM feature_ext.stored_templates WHERE owner = $1
            UNION ALL
            SELECT 'owner of schedule ' || id FROM feature_ext.stored_schedules WHERE owner = $1
            UNION ALL
            SELECT 'owner of job ' || id FROM feature_ext.stored_jobs WHERE owner = $1 AND finished_at IS NULL
            LIMIT 100) AS owned (description))",
                                                {role})[0];
    if (!owned.is_null(0))
        ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
                errmsg("role \"%s\" cannot be dropped because some objects depend on it",
                       GetUserNameFromId(role, false)),
                errdetail_internal("%s", owned.string(0)),
                errhint("Use REASSIGN OWNED or DROP OWNED first."));
}

void prepare_to_drop_roles(const DropRoleStmt *statement) {
    if (!has_createrole_privilege(GetUserId()))
        return;
    const ListCell *cell = nullptr;
    foreach (cell, statement->roles) {
        const auto *name = lfirst_node(RoleSpec, cell);
        const Oid role = name->roletype == ROLESPEC_CSTRING ? get_role_oid(name->rolename, true) : InvalidOid;
        if (!OidIsValid(role))
            continue;
        check_owns_nothing(role);
        remove_unused_dependencies(role);
    }
}

bool concerns_owners(const Node *statement) {
    return (IsA(statement, ReassignOwnedStmt) || IsA(statement, DropOwnedStmt) ||
            IsA(statement, DropRoleStmt)) &&
           !XactReadOnly && has_extension();
}

} // namespace

void run_on_owned_objects(const UtilityCall &call, NextUtility next) {
    Node *statement = call.statement();
    if (!concerns_owners(statement)) {
        next(call);
    } else if (IsA(statement, ReassignOwnedStmt)) {
        reassign_owned(castNode(ReassignOwnedStmt, statement));
        next(call);
    } else if (IsA(statement, DropRoleStmt)) {
        prepare_to_drop_roles(castNode(DropRoleStmt, statement));
        next(call);
    } else {
        const Vector<Oid> roles = permitted_roles(castNode(DropOwnedStmt, statement)->roles);
        std::ranges::for_each(roles, drop_templates_and_schedules);
        next(call);
        // Jobs come last, because one that the statement waits for must be able to record its end. The
        // extension itself may have been among what was dropped.
        if (has_extension()) {
            std::ranges::for_each(roles, definitions::drop_owned);
            std::ranges::for_each(roles, drop_jobs);
        }
    }
}

} // namespace feature_ext::jobs

SQL_FUNCTION(feature_ext_note_owner) {
    feature_ext::jobs::note_owner_change(feature_ext::trigger_call(fcinfo));
    PG_RETURN_POINTER(nullptr);
}
