#include "pg/triggers.h"

extern "C" {
#include <access/genam.h>
#include <access/htup_details.h>
#include <access/table.h>
#include <catalog/pg_trigger.h>
#include <utils/fmgroids.h>
#include <utils/snapmgr.h>
}

namespace feature_ext {

std::optional<TriggerName> find_trigger(Oid trigger) {
    Relation catalog = table_open(TriggerRelationId, AccessShareLock);
    ScanKeyData key;
    ScanKeyInit(&key, Anum_pg_trigger_oid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(trigger));
    SysScanDesc scan = systable_beginscan(catalog, TriggerOidIndexId, true, SnapshotSelf, 1, &key);
    std::optional<TriggerName> found;
    if (HeapTuple tuple = systable_getnext(scan)) {
        const auto *row = reinterpret_cast<Form_pg_trigger>(GETSTRUCT(tuple));
        found = {row->tgrelid, row->tgname};
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return found;
}

} // namespace feature_ext
