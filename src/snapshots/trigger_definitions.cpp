#include "snapshots/trigger_definitions.h"

#include "pg/as_role.h"
#include "pg/commands.h"
#include "pg/scoped_value.h"
#include "pg/tables.h"
#include "snapshots/snapshots.h"
#include "snapshots/tracking_objects.h"

extern "C" {
#include <access/table.h>
#include <catalog/partition.h>
#include <catalog/pg_inherits.h>
#include <catalog/pg_trigger.h>
#include <commands/trigger.h>
#include <storage/lmgr.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::snapshots {
namespace {

// Triggers fire in the byte order of their names. Users' triggers must not see the new stamp, nor change a
// row after this one has found it unchanged. So it comes last, with a prefix if it needs one.
constexpr const char *restamp_trigger = "~feature_ext_restamp";
constexpr const char *insert_trigger = "feature_ext_new_row";
constexpr const char *update_trigger = "feature_ext_updated_row";
constexpr const char *delete_trigger = "feature_ext_old_row";
constexpr const char *truncate_trigger = "feature_ext_truncate";
constexpr const char *subscriber_trigger = "feature_ext_replicated_row";

bool is_defining = false;

void define(const char *command) {
    with_value(is_defining, true, [&] { run_as_user(command); });
}

// The length of the name's first characters that do not sort before the tilde.
int high_prefix_length(const char *name) {
    int length = 0;
    while (static_cast<unsigned char>(name[length]) >= '~')
        length++;
    return length;
}

bool is_restamp_trigger(const char *name) {
    const int prefix = high_prefix_length(name);
    return prefix > 0 && strcmp(name + prefix - 1, restamp_trigger) == 0;
}

std::span<const Trigger> triggers_of(Relation table) {
    if (table->trigdesc == nullptr)
        return {};
    return {table->trigdesc->triggers, static_cast<size_t>(table->trigdesc->numtriggers)};
}

bool has_trigger(Relation table, const char *name) {
    return std::ranges::any_of(triggers_of(table),
                               [&](const Trigger &trigger) { return strcmp(trigger.tgname, name) == 0; });
}

// The name of the last trigger to fire of those that pass the test, or null.
template <typename Test>
const char *last_trigger(Oid table, const Test &test) {
    Relation relation = table_open(table, AccessShareLock);
    const char *name = nullptr;
    for (const Trigger &trigger : triggers_of(relation)) {
        if (test(trigger))
            name = pstrdup(trigger.tgname);
    }
    table_close(relation, NoLock);
    return name;
}

// A trigger that a restore has yet to enable is left alone, so that the restore finds it as it made it.
bool is_enabled(const Trigger &trigger) {
    return trigger.tgenabled == TRIGGER_FIRES_ALWAYS;
}

// Version 0.1.0 had no trigger for updates alone. Those for inserts and deletes fired for updates too.
bool is_outdated(Oid table, const char *name) {
    return last_trigger(table, [&](const Trigger &trigger) {
               return strcmp(trigger.tgname, name) == 0 && TRIGGER_FOR_UPDATE(trigger.tgtype) &&
                      is_enabled(trigger) && !trigger.tgisclone;
           }) != nullptr;
}

// Whoever may add a trigger or a subscription need not own the table.
template <typename Work>
void as_owner_of(Oid table, const Work &work) {
    Relation relation = table_open(table, ShareRowExclusiveLock);
    const Oid owner = relation->rd_rel->relowner;
    table_close(relation, NoLock);
    run_restricted_as(owner, work);
}

// ENABLE ALWAYS, because session_replication_role and logical replication must not get round it.
void add_trigger(Oid table, const char *name, const char *events, const char *level) {
    const char *qualified = qualified_table_name(table);
    name = quote_identifier(name);
    define(psprintf("CREATE OR REPLACE TRIGGER %s %s ON %s %s EXECUTE FUNCTION feature_ext.track_change()",
                    name, events, qualified, level));
    define(psprintf("ALTER TABLE %s ENABLE ALWAYS TRIGGER %s", qualified, name));
}

void add_insert_and_update_triggers(Oid table) {
    add_trigger(table, insert_trigger, "AFTER INSERT",
                psprintf("FOR EACH ROW WHEN (feature_ext.note_insert(new.tableoid, new.ctid, new.%s))",
                         stamp_column));
    add_trigger(table, update_trigger, "AFTER UPDATE",
                "FOR EACH ROW WHEN (feature_ext.note_update(old.tableoid, old.ctid, new.ctid))");
}

void add_delete_trigger(Oid table) {
    add_trigger(table, delete_trigger, "AFTER DELETE",
                "FOR EACH ROW WHEN (feature_ext.note_delete(old.tableoid, old.ctid))");
}

const char *name_that_fires_after(Oid table, const char *trigger) {
    const char *name = psprintf("%.*s%s", high_prefix_length(trigger), trigger, restamp_trigger);
    if (strlen(name) >= NAMEDATALEN)
        ereport(ERROR, errcode(ERRCODE_NAME_TOO_LONG),
                errmsg("trigger \"%s\" cannot fire after the triggers that track table \"%s\"", trigger,
                       get_rel_name(table)),
                errdetail("Triggers fire in the order of their names."),
                errhint("Put an ASCII letter, digit or underscore in the first 40 bytes of its name."));
    return name;
}

} // namespace

void add_row_triggers(Oid table) {
    add_trigger(table, restamp_trigger, "BEFORE UPDATE", "FOR EACH ROW");
    add_insert_and_update_triggers(table);
    add_delete_trigger(table);
    keep_restamp_trigger_last(table);
}

void add_truncate_triggers(Oid table) {
    each_leaf(table, [](Oid leaf) { add_trigger(leaf, truncate_trigger, "BEFORE TRUNCATE", ""); });
}

// Parents come first, and dropping their triggers drops the copies on their partitions.
void remove_triggers(Oid table) {
    each_in_tree(table, [](Oid member) {
        while (const char *name = last_trigger(
                   member, [](const Trigger &trigger) { return is_tracking_trigger(trigger.tgname); }))
            define(psprintf("DROP TRIGGER %s ON %s", quote_identifier(name), qualified_table_name(member)));
    });
}

void keep_restamp_trigger_last(Oid table) {
    const char *own = last_trigger(table, [](const Trigger &trigger) {
        return is_restamp_trigger(trigger.tgname) && is_enabled(trigger) && !trigger.tgisclone;
    });
    if (own == nullptr)
        return;
    const char *last = own;
    const List *tree = find_all_inheritors(table, AccessShareLock, nullptr);
    for (int index = 0; index < list_length(tree); index++) {
        const char *name = last_trigger(list_nth_oid(tree, index), [](const Trigger &trigger) {
            return TRIGGER_TYPE_MATCHES(trigger.tgtype, TRIGGER_TYPE_ROW, TRIGGER_TYPE_BEFORE,
                                        TRIGGER_TYPE_UPDATE);
        });
        if (name != nullptr && strcmp(name, last) > 0)
            last = name;
    }
    if (last == own)
        return;
    as_owner_of(table, [&] {
        define(psprintf("ALTER TRIGGER %s ON %s RENAME TO %s", quote_identifier(own),
                        qualified_table_name(table), quote_identifier(name_that_fires_after(table, last))));
    });
}

bool may_fire_after_restamp(const char *trigger) {
    return strcmp(trigger, restamp_trigger) > 0;
}

void add_subscriber_trigger(Oid table) {
    if (!OidIsValid(get_trigger_oid(table, subscriber_trigger, true)))
        as_owner_of(table, [&] { add_trigger(table, subscriber_trigger, "BEFORE INSERT", "FOR EACH ROW"); });
}

void update_triggers(Oid table) {
    if (is_outdated(table, insert_trigger))
        add_insert_and_update_triggers(table);
    if (is_outdated(table, delete_trigger))
        add_delete_trigger(table);
    keep_restamp_trigger_last(table);
}

bool is_defining_triggers() {
    return is_defining;
}

bool is_tracking_trigger(const char *name) {
    constexpr std::array others{insert_trigger, update_trigger, delete_trigger, truncate_trigger,
                                subscriber_trigger};
    return is_restamp_trigger(name) ||
           std::ranges::any_of(others, [&](const char *other) { return strcmp(other, name) == 0; });
}

// A restore creates the triggers only once it has loaded the rows with the stamps that they had. In a
// parallel one, a partition may get copies of its root's before that, so only its own trigger counts.
bool has_tracking_triggers(Relation table) {
    if (table->rd_rel->relkind == RELKIND_RELATION && table->rd_createSubid == InvalidSubTransactionId)
        return has_trigger(table, truncate_trigger);
    return std::ranges::any_of(triggers_of(table),
                               [](const Trigger &trigger) { return is_tracking_trigger(trigger.tgname); });
}

bool accepts_unchanged_rows(Relation table) {
    return has_trigger(table, update_trigger);
}

bool shows_updated_rows(Relation table) {
    const auto sees_rows = [](const Trigger &trigger) {
        return !trigger.tgisinternal && !is_tracking_trigger(trigger.tgname) &&
               TRIGGER_FOR_UPDATE(trigger.tgtype) &&
               (TRIGGER_FOR_ROW(trigger.tgtype) || trigger.tgnewtable != nullptr);
    };
    if (std::ranges::any_of(triggers_of(table), sees_rows))
        return true;
    if (!table->rd_rel->relispartition)
        return false;
    // A statement that fires the parent's triggers has its lock already, and no other should wait for it.
    const Oid above = get_partition_parent(RelationGetRelid(table), true);
    if (!ConditionalLockRelationOid(above, AccessShareLock))
        return false;
    Relation parent = table_open(above, NoLock);
    const bool is_shown = shows_updated_rows(parent);
    table_close(parent, AccessShareLock);
    return is_shown;
}

} // namespace feature_ext::snapshots
