#include "snapshots/guards.h"

#include "pg/extension.h"
#include "pg/nodes.h"
#include "pg/trigger_calls.h"
#include "snapshots/changes.h"
#include "snapshots/dependents.h"
#include "snapshots/history.h"
#include "snapshots/history_access.h"
#include "snapshots/publications.h"
#include "snapshots/snapshots.h"
#include "snapshots/subscriptions.h"
#include "snapshots/track.h"
#include "snapshots/tracking_objects.h"
#include "snapshots/trigger_definitions.h"

extern "C" {
#include <access/htup_details.h>
#include <access/table.h>
#include <catalog/namespace.h>
#include <catalog/partition.h>
#include <catalog/pg_depend.h>
#include <commands/tablecmds.h>
#include <nodes/makefuncs.h>
#include <parser/parse_type.h>
#include <storage/lmgr.h>
#include <utils/acl.h>
#include <utils/builtins.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::snapshots {
namespace {

constexpr const char *values_would_change = "Its snapshots would no longer give the values that they gave.";

// The tracked table that a command names, if any. The command must have locked the relation already.
std::optional<Tracked> find_named(const RangeVar *name) {
    const Oid relation = name == nullptr ? InvalidOid : RangeVarGetRelid(name, NoLock, true);
    return OidIsValid(relation) ? find_tracked(relation) : std::nullopt;
}

void protect_stamp(const Tracked &tracked, const char *column) {
    if (column != nullptr && strcmp(column, stamp_column) == 0)
        refuse(tracked, psprintf("alter column \"%s\"", column), "The column ties each row to its snapshot.");
}

// Whether ALTER COLUMN TYPE leaves every value as it is.
bool is_widening(Oid table, const AlterTableCmd *command) {
    const auto *definition = castNode(ColumnDef, command->def);
    const AttrNumber column = get_attnum(table, command->name);
    // PostgreSQL will say what is wrong.
    if (column == InvalidAttrNumber)
        return true;
    if (definition->raw_default != nullptr)
        return false;
    Oid from = InvalidOid;
    Oid to = InvalidOid;
    Oid collation = InvalidOid;
    int32 from_limit = -1;
    int32 to_limit = -1;
    get_atttypetypmodcoll(table, column, &from, &from_limit, &collation);
    typenameTypeIdAndMod(nullptr, definition->typeName, &to, &to_limit);

    const auto is_integer = [](Oid type) { return type == INT2OID || type == INT4OID || type == INT8OID; };
    const auto is_string = [](Oid type) { return type == VARCHAROID || type == TEXTOID; };
    if (is_integer(from) && is_integer(to))
        return get_typlen(to) >= get_typlen(from);
    if (is_string(from) && is_string(to))
        return to_limit < 0 || (from_limit >= 0 && to_limit >= from_limit);
    return from == to && from_limit == to_limit;
}

void check_detach(const Tracked &tracked, const PartitionCmd *command) {
    if (command->concurrent)
        refuse(tracked, "concurrently detach a partition", "Rows could be written to it meanwhile.",
               "Leave out CONCURRENTLY.");
    const Oid partition = RangeVarGetRelid(command->name, NoLock, false);
    if (const std::optional<Tracked> root = find_tracked(partition); !root || root->table != tracked.table)
        return;
    const List *tree = lock_tree(partition);
    for (int index = 0; index < list_length(tree); index++) {
        if (has_rows(list_nth_oid(tree, index)))
            refuse_to_lose_rows(tracked, "detach", get_rel_name(partition));
    }
    note_rewrite(tracked);
}

void check_command(const Tracked &tracked, Oid table, const AlterTableCmd *command) {
    if (replaces_generation_expression(command))
        refuse(tracked, psprintf("change the expression of column \"%s\"", command->name),
               values_would_change);
    switch (command->subtype) {
    case AT_ColumnDefault:
    case AT_DropColumn:
        protect_stamp(tracked, command->name);
        break;
    case AT_AlterColumnType:
        protect_stamp(tracked, command->name);
        if (!is_widening(table, command))
            refuse(tracked, psprintf("change the type of column \"%s\"", command->name), values_would_change,
                   "Integers and strings can be widened. For any other change add a new column, or call "
                   "feature_ext.untrack() first, which erases the history.");
        break;
    case AT_SetUnLogged:
        refuse(tracked, "turn off logging", "A crash would empty its snapshots.");
    case AT_AddOf:
        refuse(tracked, "set the type", "ALTER TYPE could then change the values in its snapshots.");
    case AT_AddInherit:
        refuse_inheritance(tracked);
    case AT_EnableTrig:
    case AT_EnableReplicaTrig:
    case AT_DisableTrig:
        if (is_tracking_trigger(command->name))
            refuse_to_lose_trigger(tracked, "switch");
        break;
    // Even ENABLE would turn them off for session_replication_role = replica.
    case AT_EnableTrigAll:
    case AT_EnableTrigUser:
    case AT_DisableTrigAll:
    case AT_DisableTrigUser:
        refuse_to_lose_trigger(tracked, "switch");
    case AT_DetachPartition:
        check_detach(tracked, castNode(PartitionCmd, command->def));
        break;
    default:
        break;
    }
}

// Refuses to add a column and change its default in one command. The table's rows would get the first
// default, and the history, which is altered after the command, the second.
void check_new_defaults(const Tracked &tracked, const List *commands) {
    for (const AlterTableCmd *change : each<AlterTableCmd>(commands)) {
        if (change->subtype != AT_ColumnDefault)
            continue;
        const auto adds_column = [&](const AlterTableCmd *command) {
            return command->subtype == AT_AddColumn &&
                   strcmp(castNode(ColumnDef, command->def)->colname, change->name) == 0;
        };
        if (get_attnum(tracked.table, change->name) == InvalidAttrNumber &&
            std::ranges::any_of(each<AlterTableCmd>(commands), adds_column))
            refuse(tracked, psprintf("both add and alter the default of column \"%s\"", change->name),
                   "Old rows would get another value than present ones.",
                   "Set the default in a second ALTER TABLE.");
    }
}

// The locks are taken in the order of ATTACH PARTITION, since any other could deadlock where it does not.
void check_attach(Oid table, const std::optional<Tracked> &parent, const PartitionCmd *command) {
    // This lock comes first, so that the command does not hold the partition while it waits.
    if (parent)
        lock_out_snapshot_reads(*parent);
    if (const Oid default_partition = get_default_partition_oid(table); OidIsValid(default_partition))
        LockRelationOid(default_partition, AccessExclusiveLock);
    const Oid partition = RangeVarGetRelidExtended(command->name, AccessExclusiveLock, 0,
                                                   RangeVarCallbackOwnsRelation, nullptr);
    // PostgreSQL will say what is wrong.
    if (get_rel_relispartition(partition))
        return;
    if (const std::optional<Tracked> tracked = find_tracked(partition))
        refuse(*tracked, "make a partition", "A partition has no snapshots of its own.");
    if (parent)
        adopt_partition(*parent, partition);
}

// ALTER TABLE is about to check the same rights and take the same lock.
void before_alter_table(AlterTableStmt *statement) {
    const Oid table = AlterTableLookupRelation(statement, AlterTableGetLockLevel(statement->cmds));
    const char kind = get_rel_relkind(table);
    if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE)
        return;
    const std::optional<Tracked> tracked = find_tracked(table);
    if (tracked)
        check_new_defaults(*tracked, statement->cmds);
    for (const AlterTableCmd *command : each<AlterTableCmd>(statement->cmds)) {
        if (command->subtype == AT_AttachPartition && kind == RELKIND_PARTITIONED_TABLE)
            check_attach(table, tracked, castNode(PartitionCmd, command->def));
        else if (tracked)
            check_command(*tracked, table, command);
    }
}

void after_attach(const Tracked &tracked, const PartitionCmd *command) {
    if (awaits_update())
        return;
    const Oid partition = RangeVarGetRelid(command->name, NoLock, false);
    check_publications_of(partition);
    check_subscriptions_of(partition);
    prepare_for_subscriptions(tracked.table);
    keep_restamp_trigger_last(tracked.table);
}

// The new schema may be published.
void after_set_schema(const AlterObjectSchemaStmt *statement) {
    if (statement->objectType != OBJECT_TABLE)
        return;
    const Oid table =
        get_relname_relid(statement->relation->relname, get_namespace_oid(statement->newschema, true));
    if (OidIsValid(table) && find_tracked(table))
        check_publications_of(table);
}

void after_alter_table(const AlterTableStmt *statement) {
    const std::optional<Tracked> tracked = find_named(statement->relation);
    if (tracked)
        align_history(*tracked);
    for (const AlterTableCmd *command : each<AlterTableCmd>(statement->cmds)) {
        if (command->subtype == AT_AddInherit) {
            if (const std::optional<Tracked> parent = find_named(castNode(RangeVar, command->def)))
                refuse_inheritance(*parent);
        } else if (command->subtype == AT_DetachPartition && tracked) {
            const Oid detached = RangeVarGetRelid(castNode(PartitionCmd, command->def)->name, NoLock, false);
            remove_triggers(detached);
            remove_stamp_column(detached);
        } else if (command->subtype == AT_AttachPartition && tracked) {
            after_attach(*tracked, castNode(PartitionCmd, command->def));
        } else if (command->subtype == AT_ReplicaIdentity && tracked) {
            check_publications_of(RangeVarGetRelid(statement->relation, NoLock, false));
            check_subscriptions_of(tracked->table);
        } else if (command->subtype == AT_EnableAlwaysTrig && is_tracking_trigger(command->name) &&
                   !awaits_update()) {
            // A restore ends each trigger's definition with ENABLE ALWAYS, and may not have listed the table
            // as tracked yet.
            update_triggers(RangeVarGetRelid(statement->relation, NoLock, false));
        }
    }
}

void after_naming_trigger(const RangeVar *table, const char *name) {
    if (may_fire_after_restamp(name) && !awaits_update())
        keep_restamp_trigger_last(root_of(RangeVarGetRelid(table, NoLock, false)));
}

void after_rename(const RenameStmt *statement) {
    const bool is_column =
        statement->renameType == OBJECT_COLUMN || statement->renameType == OBJECT_ATTRIBUTE;
    if (!is_column && statement->renameType != OBJECT_TRIGGER)
        return;
    const std::optional<Tracked> tracked = find_named(statement->relation);
    if (tracked && is_column) {
        protect_stamp(*tracked, statement->subname);
        rename_history_column(*tracked, statement->subname, statement->newname);
    } else if (tracked && is_tracking_trigger(statement->subname)) {
        refuse_to_lose_trigger(*tracked, "rename");
    } else if (!is_column) {
        after_naming_trigger(statement->relation, statement->newname);
    }
}

void after_create_trigger(const CreateTrigStmt *statement) {
    if (statement->replace && is_tracking_trigger(statement->trigname)) {
        if (const std::optional<Tracked> tracked = find_named(statement->relation))
            refuse_to_lose_trigger(*tracked, "replace");
    }
    after_naming_trigger(statement->relation, statement->trigname);
    // A restore gives each history table its trigger, and the dump may be one of version 0.1.0.
    if (const Oid table = RangeVarGetRelid(statement->relation, NoLock, false); is_history(table))
        add_position_columns(table);
}

void after_alter_enum(const AlterEnumStmt *statement) {
    if (statement->oldVal != nullptr)
        protect_values_of_type(typenameTypeId(nullptr, makeTypeNameFromNameList(statement->typeName)),
                               "rename a value in a column");
}

// PostgreSQL will refuse a role whose privileges the user lacks.
void before_drop_owned(const DropOwnedStmt *statement) {
    for (const RoleSpec *name : each<RoleSpec>(statement->roles)) {
        if (const Oid role = get_rolespec_oid(name, false); has_privs_of_role(GetUserId(), role)) {
            include_histories_in_drop(role);
            revoke_all_histories(role);
        }
    }
}

void before_command(Node *statement) {
    watch_objects();
    if (IsA(statement, AlterTableStmt))
        before_alter_table(castNode(AlterTableStmt, statement));
    else if (IsA(statement, DropOwnedStmt))
        before_drop_owned(castNode(DropOwnedStmt, statement));
}

void after_command(Node *statement) {
    check_watched_objects();
    if (IsA(statement, AlterTableStmt))
        after_alter_table(castNode(AlterTableStmt, statement));
    else if (IsA(statement, RenameStmt))
        after_rename(castNode(RenameStmt, statement));
    else if (IsA(statement, CreateTrigStmt))
        after_create_trigger(castNode(CreateTrigStmt, statement));
    else if (IsA(statement, AlterEnumStmt))
        after_alter_enum(castNode(AlterEnumStmt, statement));
    else if (IsA(statement, AlterObjectSchemaStmt))
        after_set_schema(castNode(AlterObjectSchemaStmt, statement));
    else if (IsA(statement, CreatePublicationStmt))
        check_tables_of_publication(castNode(CreatePublicationStmt, statement)->pubname);
    else if (IsA(statement, AlterPublicationStmt))
        check_tables_of_publication(castNode(AlterPublicationStmt, statement)->pubname);
    else if (IsA(statement, CreateSubscriptionStmt))
        after_create_subscription(castNode(CreateSubscriptionStmt, statement));
    else if (IsA(statement, AlterSubscriptionStmt))
        after_alter_subscription(castNode(AlterSubscriptionStmt, statement));
}

Vector<ObjectAddress> dependents_of_type(Oid type) {
    std::array<ScanKeyData, 2> keys;
    ScanKeyInit(keys.data(), Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(TypeRelationId));
    ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(type));
    Relation catalog = table_open(DependRelationId, AccessShareLock);
    SysScanDesc scan =
        systable_beginscan(catalog, DependReferenceIndexId, true, nullptr, keys.size(), keys.data());
    Vector<ObjectAddress> dependents;
    while (HeapTuple tuple = systable_getnext(scan)) {
        const auto *entry = reinterpret_cast<Form_pg_depend>(GETSTRUCT(tuple));
        dependents.push_back({entry->classid, entry->objid, entry->objsubid});
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return dependents;
}

void before_rewrite() {
    const Oid table = DatumGetObjectId(DirectFunctionCall1(pg_event_trigger_table_rewrite_oid, 0));
    if (const std::optional<Tracked> tracked = find_tracked(table))
        note_rewrite(*tracked);
}

} // namespace

void refuse(const Tracked &tracked, const char *action, const char *reason, const char *hint) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("cannot %s of tracked table \"%s\"", action, get_rel_name(tracked.table)),
            errdetail("%s", reason),
            errhint("%s",
                    hint != nullptr ? hint : "Call feature_ext.untrack() first, which erases the history."));
}

void refuse_to_lose_trigger(const Tracked &tracked, const char *verb) {
    refuse(
        tracked, psprintf("%s the triggers", verb),
        "Its snapshots rely on those that have feature_ext in their names.",
        "Name your own triggers one by one, or call feature_ext.untrack() first, which erases the history.");
}

void refuse_to_lose_rows(const Tracked &tracked, const char *verb, const char *partition) {
    refuse(tracked, psprintf("%s partition \"%s\"", verb, partition),
           "Its rows would vanish from all snapshots.",
           "TRUNCATE the partition first, which moves its rows to the history.");
}

void refuse_inheritance(const Tracked &tracked) {
    refuse(tracked, "change the inheritance", "Tables that take part in inheritance cannot be tracked.");
}

// Each DROP COLUMN of any table comes here, so this reads the catalog without planning a query.
void protect_values_of_type(Oid type, const char *action) {
    List *holders = OidIsValid(type) ? lappend_oid(NIL, type) : NIL;
    for (int index = 0; index < list_length(holders); index++) {
        for (const ObjectAddress &user : dependents_of_type(list_nth_oid(holders, index))) {
            if (user.classId == TypeRelationId) {
                holders = list_append_unique_oid(holders, user.objectId);
            } else if (user.classId == RelationRelationId && user.objectSubId > 0) {
                if (const std::optional<Tracked> tracked = find_tracked(user.objectId))
                    refuse(*tracked, action, values_would_change);
                if (const Oid row_type = get_rel_type_id(user.objectId); OidIsValid(row_type))
                    holders = list_append_unique_oid(holders, row_type);
            }
        }
    }
}

} // namespace feature_ext::snapshots

SQL_FUNCTION(feature_ext_guard_history) {
    using namespace feature_ext::snapshots;
    const EventTriggerData &trigger = feature_ext::event_trigger_call(fcinfo);
    if (is_defining_triggers())
        PG_RETURN_VOID();
    const std::string_view event = trigger.event;
    if (event == "ddl_command_start")
        before_command(trigger.parsetree);
    else if (event == "ddl_command_end")
        after_command(trigger.parsetree);
    else
        before_rewrite();
    PG_RETURN_VOID();
}
