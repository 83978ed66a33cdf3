// table_exists(name): whether a table or view goes by that name, in any case. It never raises an error.
#include "pg/postgres.h"

extern "C" {
#include <access/genam.h>
#include <access/htup_details.h>
#include <access/table.h>
#include <catalog/namespace.h>
#include <catalog/pg_class.h>
#include <catalog/pg_collation.h>
#include <commands/dbcommands.h>
#include <utils/builtins.h>
#include <utils/formatting.h>
#include <utils/lsyscache.h>
#include <utils/varlena.h>
}

namespace feature_ext {
namespace {

bool same_name(const char *a, const char *b) {
    if (a == nullptr || b == nullptr)
        return false;
    char *lower_a = str_tolower(a, strlen(a), DEFAULT_COLLATION_OID);
    char *lower_b = str_tolower(b, strlen(b), DEFAULT_COLLATION_OID);
    const bool same = strcmp(lower_a, lower_b) == 0;
    pfree(lower_a);
    pfree(lower_b);
    return same;
}

bool has_rows(char kind) {
    return kind == RELKIND_RELATION || kind == RELKIND_PARTITIONED_TABLE || kind == RELKIND_FOREIGN_TABLE ||
           kind == RELKIND_VIEW || kind == RELKIND_MATVIEW;
}

bool may_use_schema(Oid schema) {
    return DatumGetBool(
        DirectFunctionCall2(has_schema_privilege_id, ObjectIdGetDatum(schema), CStringGetTextDatum("USAGE")));
}

bool is_reached_through(const FormData_pg_class &relation, const char *schema) {
    if (schema == nullptr)
        return RelnameGetRelid(NameStr(relation.relname)) == relation.oid;
    const Oid own_schema = relation.relnamespace;
    return (same_name(schema, get_namespace_name(own_schema)) ||
            same_name(schema, get_namespace_name_or_temp(own_schema))) &&
           may_use_schema(own_schema);
}

// The catalog's indexes respect case, so it is read through.
bool table_exists(const char *schema, const char *name) {
    Relation catalog = table_open(RelationRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, nullptr, 0, nullptr);
    bool found = false;
    for (HeapTuple tuple = nullptr; !found && (tuple = systable_getnext(scan)) != nullptr;) {
        const auto &relation = *reinterpret_cast<Form_pg_class>(GETSTRUCT(tuple));
        found = has_rows(relation.relkind) && same_name(name, NameStr(relation.relname)) &&
                is_reached_through(relation, schema);
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return found;
}

} // namespace
} // namespace feature_ext

SQL_FUNCTION(feature_ext_table_exists) {
    using namespace feature_ext;
    List *parts = NIL;
    if (!SplitIdentifierString(TextDatumGetCString(PG_GETARG_DATUM(0)), '.', &parts))
        PG_RETURN_BOOL(false);
    const int count = list_length(parts);
    const auto from_end = [&](int n) {
        return n <= count ? static_cast<const char *>(list_nth(parts, count - n)) : nullptr;
    };
    if (count == 0 || count > 3 || (count == 3 && !same_name(from_end(3), get_database_name(MyDatabaseId))))
        PG_RETURN_BOOL(false);
    PG_RETURN_BOOL(table_exists(from_end(2), from_end(1)));
}
