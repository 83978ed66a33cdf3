#include "snapshots/dependents.h"

#include "pg/triggers.h"
#include "snapshots/changes.h"
#include "snapshots/guards.h"
#include "snapshots/publications.h"
#include "snapshots/subscriptions.h"
#include "snapshots/track.h"
#include "snapshots/tracking_objects.h"
#include "snapshots/trigger_definitions.h"

extern "C" {
#include <access/htup_details.h>
#include <access/table.h>
#include <access/xact.h>
#include <catalog/namespace.h>
#include <catalog/objectaccess.h>
#include <catalog/pg_class.h>
#include <catalog/pg_index.h>
#include <catalog/pg_inherits.h>
#include <catalog/pg_trigger.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
}

namespace feature_ext::snapshots {
namespace {

struct Event {
    enum class Kind { created, table, history, partition, empty_partition, column, trigger, key, field } kind;
    Oid relation;
    Tracked tracked{};
    const char *name = nullptr;
    SubTransactionId subtransaction = GetCurrentSubTransactionId();
};

using Kind = Event::Kind;

Vector<Event> *events = nullptr;

void record(Event event) {
    if (event.name != nullptr)
        event.name = MemoryContextStrdup(TopTransactionContext, event.name);
    events->push_back(event);
}

bool is_table(Oid relation) {
    const char kind = get_rel_relkind(relation);
    return kind == RELKIND_RELATION || kind == RELKIND_PARTITIONED_TABLE || kind == RELKIND_FOREIGN_TABLE;
}

void on_drop_table(Oid table) {
    if (const std::optional<Tracked> tracked = find_tracked(table)) {
        if (table == tracked->table)
            record({Kind::table, table, *tracked});
        else
            record({has_rows(table) ? Kind::partition : Kind::empty_partition, table, *tracked,
                    get_rel_name(table)});
    } else if (const std::optional<Tracked> owner = find_by_history(table)) {
        record({Kind::history, table, *owner});
    }
}

void on_drop_column(Oid relation, AttrNumber column) {
    if (const std::optional<Tracked> tracked = find_tracked(relation))
        record({Kind::column, relation, *tracked, get_attname(relation, column, false)});
    else
        record({Kind::field, relation});
}

void on_drop_index(Oid index) {
    HeapTuple tuple = SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(index));
    const auto *dropped = reinterpret_cast<Form_pg_index>(GETSTRUCT(tuple));
    if (!dropped->indisprimary && !dropped->indisreplident)
        return;
    if (const std::optional<Tracked> tracked = find_tracked(dropped->indrelid))
        record({Kind::key, dropped->indrelid, *tracked});
}

void on_drop_trigger(Oid trigger) {
    if (is_defining_triggers())
        return;
    const std::optional<TriggerName> dropped = find_trigger(trigger);
    if (!dropped || !is_tracking_trigger(NameStr(dropped->name)))
        return;
    if (const std::optional<Tracked> tracked = find_tracked(dropped->table))
        record({Kind::trigger, dropped->table, *tracked});
}

void on_transaction_event(XactEvent /*event*/, void * /*argument*/) {
    events = nullptr;
}

void on_subtransaction_event(SubXactEvent event, SubTransactionId own, SubTransactionId /*parent*/,
                             void * /*argument*/) {
    if (event == SUBXACT_EVENT_ABORT_SUB && events != nullptr)
        std::erase_if(*events, [&](const Event &recorded) { return recorded.subtransaction >= own; });
}

void check_not_inheriting(Oid table) {
    Relation catalog = table_open(InheritsRelationId, AccessShareLock);
    ScanKeyData key;
    ScanKeyInit(&key, Anum_pg_inherits_inhrelid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(table));
    SysScanDesc scan = systable_beginscan(catalog, InheritsRelidSeqnoIndexId, true, nullptr, 1, &key);
    while (HeapTuple tuple = systable_getnext(scan)) {
        if (const auto parent = find_tracked(reinterpret_cast<Form_pg_inherits>(GETSTRUCT(tuple))->inhparent))
            refuse_inheritance(*parent);
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
}

void check_created(Oid table) {
    if (!is_table(table))
        return;
    if (!get_rel_relispartition(table)) {
        check_not_inheriting(table);
    } else if (find_tracked(table)) {
        check_trackable(table);
        check_publications_of(table);
        add_truncate_triggers(table);
    }
}

bool is_part_of(const Tracked &tracked, Oid relation) {
    const std::optional<Tracked> found = is_table(relation) ? find_tracked(relation) : std::nullopt;
    return found && found->history == tracked.history;
}

void check_loss(const Event &event) {
    const Tracked &tracked = event.tracked;
    if (event.kind == Kind::history)
        refuse(tracked, "drop the history", "Its snapshots would lose their replaced and deleted rows.");
    if (event.kind == Kind::partition)
        refuse_to_lose_rows(tracked, "drop", event.name);
    // An older MVCC snapshot may still see rows in the partition, though it is empty now.
    if (event.kind == Kind::empty_partition)
        note_rewrite(tracked);
    if (!is_part_of(tracked, event.relation))
        return;
    if (event.kind == Kind::key)
        return check_subscriptions_of(tracked.table);
    if (event.kind == Kind::column)
        refuse(tracked, psprintf("drop column \"%s\"", event.name),
               "Its snapshots would lose the column's values.");
    // pg_restore --clean takes a table apart before it drops it and its history.
    if (!is_restoring())
        refuse_to_lose_trigger(tracked, "drop");
    ereport(WARNING, errmsg("table \"%s\" is no longer tracked", get_rel_name(tracked.table)));
    forget_snapshots(tracked);
}

void check_event(const Event &event) {
    if (event.kind == Kind::created) {
        check_created(event.relation);
    } else if (event.kind == Kind::field) {
        protect_values_of_type(get_rel_type_id(event.relation), "drop a field in a column");
    } else if (event.kind == Kind::table) {
        forget_snapshots(event.tracked);
        drop_history(event.tracked);
    } else if (is_part_of(event.tracked, event.tracked.table)) {
        check_loss(event);
    }
}

} // namespace

void note_object(const ObjectAccess &access) {
    if (events == nullptr)
        return;
    if (access.type == OAT_POST_CREATE && access.catalog == RelationRelationId && access.column == 0)
        record({Kind::created, access.object});
    else if (access.type == OAT_DROP && access.catalog == RelationRelationId && access.column != 0)
        on_drop_column(access.object, static_cast<AttrNumber>(access.column));
    else if (access.type == OAT_DROP && access.catalog == RelationRelationId && is_table(access.object))
        on_drop_table(access.object);
    else if (access.type == OAT_DROP && access.catalog == RelationRelationId &&
             get_rel_relkind(access.object) == RELKIND_INDEX)
        on_drop_index(access.object);
    else if (access.type == OAT_DROP && access.catalog == TriggerRelationId)
        on_drop_trigger(access.object);
}

void install_object_callbacks() {
    RegisterXactCallback(on_transaction_event, nullptr);
    RegisterSubXactCallback(on_subtransaction_event, nullptr);
}

void watch_objects() {
    const MemoryScope scope(TopTransactionContext);
    if (events == nullptr)
        events = make<Vector<Event>>();
}

void check_watched_objects() {
    if (events == nullptr)
        return;
    // The checks run commands of their own.
    const Vector<Event> finished(events->begin(), events->end());
    events->clear();
    for (const Event &event : finished)
        check_event(event);
}

} // namespace feature_ext::snapshots
