// Citus runs no command that an event trigger could see when it takes over a table, but it does add a
// trigger.
#include "citus/guard.h"

#include "pg/citus.h"
#include "pg/memory.h"

extern "C" {
#include <access/genam.h>
#include <access/htup_details.h>
#include <access/table.h>
#include <catalog/namespace.h>
#include <catalog/objectaccess.h>
#include <catalog/pg_trigger.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/rel.h>
#include <utils/snapmgr.h>
}

namespace feature_ext::citus {
namespace {

object_access_hook_type next_hook = nullptr;

Oid table_of_new_trigger(Oid trigger) {
    Relation catalog = table_open(TriggerRelationId, AccessShareLock);
    ScanKeyData key;
    ScanKeyInit(&key, Anum_pg_trigger_oid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(trigger));
    SysScanDesc scan = systable_beginscan(catalog, TriggerOidIndexId, true, SnapshotSelf, 1, &key);
    HeapTuple row = systable_getnext(scan);
    const Oid table =
        row != nullptr ? reinterpret_cast<Form_pg_trigger>(GETSTRUCT(row))->tgrelid : InvalidOid;
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return table;
}

bool has_our_trigger(Oid table) {
    const Oid schema = get_namespace_oid("feature_ext", true);
    Relation relation = table_open(table, NoLock);
    const TriggerDesc *all = relation->trigdesc;
    Vector<Oid> functions;
    for (int at = 0; all != nullptr && at < all->numtriggers; at++)
        functions.push_back(all->triggers[at].tgfoid);
    table_close(relation, NoLock);
    return std::ranges::count(functions, schema, get_func_namespace) > 0;
}

void on_object_access(ObjectAccessType access, Oid catalog, Oid object, int part, void *argument) {
    if (next_hook != nullptr)
        next_hook(access, catalog, object, part, argument);
    if (access != OAT_POST_CREATE || catalog != TriggerRelationId)
        return;
    const Oid table = table_of_new_trigger(object);
    if (manages_table(table) && has_our_trigger(table))
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("\"%s\" cannot become a Citus table, because it is tracked or is a derived dataset",
                       get_rel_name(table)),
                errdetail("Its snapshots or imports need its rows on the coordinator."),
                errhint("Copy its rows to another table, or call feature_ext.untrack() first."));
}

} // namespace

void install_guard() {
    next_hook = std::exchange(object_access_hook, on_object_access);
}

} // namespace feature_ext::citus
