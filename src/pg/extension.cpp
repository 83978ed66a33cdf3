#include "pg/extension.h"

extern "C" {
#include <access/genam.h>
#include <access/htup_details.h>
#include <access/table.h>
#include <catalog/namespace.h>
#include <catalog/pg_extension.h>
#include <commands/extension.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
}

namespace feature_ext {
namespace {

constexpr const char *extension_name = "feature_ext";

} // namespace

bool has_extension() {
    return OidIsValid(get_extension_oid(extension_name, true));
}

void require_extension(const char *needed_by) {
    if (!has_extension())
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("%s needs the extension \"%s\" in this database", needed_by, extension_name),
                errhint("Run CREATE EXTENSION %s.", extension_name));
}

Oid own_schema() {
    return has_extension() ? get_namespace_oid(extension_name, true) : InvalidOid;
}

const char *installation_schema(const char *needed_by) {
    require_extension(needed_by);
    ScanKeyData key;
    ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ,
                CStringGetDatum(extension_name));
    Relation catalog = table_open(ExtensionRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, ExtensionNameIndexId, true, nullptr, 1, &key);
    HeapTuple tuple = systable_getnext(scan);
    const char *schema =
        tuple == nullptr
            ? nullptr
            : get_namespace_name(reinterpret_cast<Form_pg_extension>(GETSTRUCT(tuple))->extnamespace);
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    if (schema == nullptr)
        elog(ERROR, "extension \"%s\" was dropped concurrently", extension_name);
    return schema;
}

} // namespace feature_ext
