// Citus runs no command that an event trigger could see when it takes over a table, but it does add a
// trigger.
#include "citus/guard.h"

#include "pg/citus.h"
#include "pg/extension.h"
#include "pg/memory.h"
#include "pg/triggers.h"

extern "C" {
#include <access/table.h>
#include <catalog/objectaccess.h>
#include <catalog/pg_trigger.h>
#include <utils/lsyscache.h>
#include <utils/rel.h>
}

namespace feature_ext::citus {
namespace {

object_access_hook_type next_hook = nullptr;

bool has_our_trigger(Oid table) {
    Relation relation = table_open(table, NoLock);
    const TriggerDesc *all = relation->trigdesc;
    Vector<Oid> functions;
    for (int at = 0; all != nullptr && at < all->numtriggers; at++)
        functions.push_back(all->triggers[at].tgfoid);
    table_close(relation, NoLock);
    return std::ranges::count(functions, own_schema(), get_func_namespace) > 0;
}

void on_object_access(ObjectAccessType access, Oid catalog, Oid object, int part, void *argument) {
    if (next_hook != nullptr)
        next_hook(access, catalog, object, part, argument);
    if (access != OAT_POST_CREATE || catalog != TriggerRelationId)
        return;
    const Oid table = find_trigger(object).value_or(TriggerName{}).table;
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
