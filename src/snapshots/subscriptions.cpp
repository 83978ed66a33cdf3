#include "snapshots/subscriptions.h"

#include "pg/apply_worker.h"
#include "pg/attempt.h"
#include "pg/extension.h"
#include "pg/nodes.h"
#include "pg/own_sql.h"
#include "pg/publisher.h"
#include "snapshots/catalog.h"
#include "snapshots/trigger_definitions.h"

extern "C" {
#include <access/htup_details.h>
#include <access/table.h>
#include <catalog/pg_class.h>
#include <catalog/pg_index.h>
#include <catalog/pg_inherits.h>
#include <catalog/pg_subscription.h>
#include <commands/defrem.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::snapshots {
namespace {

// Whether the table has a key. This reads the catalog, because an apply worker must not wait for a table that
// its parallel worker has locked.
bool has_key(Oid leaf) {
    Relation catalog = table_open(IndexRelationId, AccessShareLock);
    ScanKeyData key;
    ScanKeyInit(&key, Anum_pg_index_indrelid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(leaf));
    SysScanDesc scan = systable_beginscan(catalog, IndexIndrelidIndexId, true, nullptr, 1, &key);
    bool found = false;
    while (HeapTuple tuple = systable_getnext(scan)) {
        const auto *index = reinterpret_cast<Form_pg_index>(GETSTRUCT(tuple));
        found |= (index->indisprimary || index->indisreplident) && index->indimmediate && index->indisvalid;
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return found;
}

bool lacks_key(Oid table) {
    const List *tree = find_all_inheritors(table, NoLock, nullptr);
    for (int index = 0; index < list_length(tree); index++) {
        const Oid member = list_nth_oid(tree, index);
        if (get_rel_relkind(member) == RELKIND_RELATION && !has_key(member))
            return true;
    }
    return false;
}

[[noreturn]] void refuse_keyless(Oid subscription, Oid table) {
    ereport(
        ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
        errmsg("table \"%s\" needs a key to be both tracked and written by subscription \"%s\"",
               get_rel_name(table), get_subscription_name(subscription, false)),
        errdetail("The publisher uses REPLICA IDENTITY FULL, and its updates and deletes would find no row."),
        errhint("Give the subscriber's table a primary key or a replica identity index, publish only "
                "inserts and truncations, or leave the table untracked."));
}

void check_change(Oid subscription, Oid table) {
    if (find_tracked(table) && lacks_key(table))
        refuse_keyless(subscription, table);
}

struct Subscribed {
    Oid subscription;
    Oid table; // may be a partition
};

// Gives the tables of one subscription, or the subscriptions of a table and its partitions, by subscription.
Vector<Subscribed> find_subscribed(Oid subscription, Oid table) {
    Vector<Subscribed> found;
    for (const SqlRow &row : run_as_extension_owner(R"(
            SELECT srsubid, srrelid FROM pg_subscription_rel
            WHERE srsubid = $1 OR srrelid IN (SELECT $2 UNION SELECT relid FROM pg_partition_tree($2))
            ORDER BY 1, 2)",
                                                    {subscription, table}))
        found.push_back({DatumGetObjectId(row.datum(0)), DatumGetObjectId(row.datum(1))});
    return found;
}

void check_keys(const Vector<Subscribed> &all) {
    Oid asked = InvalidOid;
    const List *by_full_row = NIL;
    for (const auto &[subscription, table] : all) {
        if (!lacks_key(table))
            continue;
        if (std::exchange(asked, subscription) != subscription)
            by_full_row = tables_replicated_by_full_row(subscription);
        if (list_member_oid(by_full_row, table))
            refuse_keyless(subscription, table);
    }
}

Vector<Subscribed> tracked_tables_of(Oid subscription) {
    Vector<Subscribed> tables = find_subscribed(subscription, InvalidOid);
    std::erase_if(tables, [](const Subscribed &subscribed) { return !find_tracked(subscribed.table); });
    return tables;
}

void check_and_prepare(const Vector<Subscribed> &tables) {
    check_keys(tables);
    for (const Subscribed &subscribed : tables)
        add_subscriber_trigger(root_of(subscribed.table));
}

bool creates_slot(const CreateSubscriptionStmt *statement) {
    return std::ranges::none_of(each<DefElem>(statement->options), [](DefElem *option) {
        return strcmp(option->defname, "create_slot") == 0 && !defGetBoolean(option);
    });
}

} // namespace

void install_apply_check() {
    check_full_row_changes(check_change);
}

void check_subscriptions_of(Oid table) {
    if (!awaits_update())
        check_keys(find_subscribed(InvalidOid, table));
}

void prepare_for_subscriptions(Oid table) {
    if (!find_subscribed(InvalidOid, table).empty())
        add_subscriber_trigger(table);
}

// A slot that outlived a refused subscription would make the publisher keep its WAL for good.
void after_create_subscription(const CreateSubscriptionStmt *statement) {
    if (awaits_update())
        return;
    const Oid subscription = get_subscription_oid(statement->subname, false);
    const Vector<Subscribed> tables = tracked_tables_of(subscription);
    if (tables.empty())
        return;
    if (ErrorData *error = attempt(CurrentMemoryContext, [&] { check_and_prepare(tables); })) {
        if (creates_slot(statement))
            drop_slot_on_publisher(subscription);
        ReThrowError(error);
    }
}

void after_alter_subscription(const AlterSubscriptionStmt *statement) {
    const bool may_add_tables = statement->kind == ALTER_SUBSCRIPTION_REFRESH ||
                                statement->kind == ALTER_SUBSCRIPTION_SET_PUBLICATION ||
                                statement->kind == ALTER_SUBSCRIPTION_ADD_PUBLICATION;
    if (may_add_tables && !awaits_update())
        check_and_prepare(tracked_tables_of(get_subscription_oid(statement->subname, false)));
}

} // namespace feature_ext::snapshots
