#include "dialect/names/extension_schema.h"

#include "dialect/calls/translations.h"
#include "dialect/rules.h"
#include "dialect/statement.h"

extern "C" {
#include <access/genam.h>
#include <access/htup_details.h>
#include <access/table.h>
#include <catalog/namespace.h>
#include <catalog/pg_extension.h>
#include <commands/extension.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
}

namespace feature_ext::dialect {
namespace {

constexpr const char *extension_name = "feature_ext";

// Without the extension, a schema of its name could be anybody's.
bool has_extension() {
    return OidIsValid(get_extension_oid(extension_name, true));
}

void require_extension(const char *construct) {
    if (!has_extension())
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("%s needs the extension \"%s\" in this database", construct, extension_name),
                errhint("Run CREATE EXTENSION %s.", extension_name));
}

bool has_function(List *name, int arguments) {
    return FuncnameGetCandidates(name, arguments, NIL, true, true, false, true) != nullptr;
}

void qualify_function(Statement &statement, Node *node) {
    auto *call = castNode(FuncCall, node);
    const char *name = unqualified_function(node);
    const int arguments =
        list_length(call->args) + (call->agg_within_group ? list_length(call->agg_order) : 0);
    if (name == nullptr || has_function(call->funcname, arguments) || has_translation(statement, name) ||
        !has_extension())
        return;
    // Ours has that name only for Citus's sake, and holds partial states.
    if (strcmp(name, "array_agg") == 0)
        return;
    if (List *ours = qualified_name(extension_name, name); has_function(ours, arguments)) {
        call->funcname = ours;
        statement.uses_dialect = true;
    }
}

void qualify_type(Statement &statement, Node *node) {
    auto *type = castNode(TypeName, node);
    if (list_length(type->names) != 1)
        return;
    const char *name = strVal(linitial(type->names));
    if (!OidIsValid(TypenameGetTypid(name)) &&
        SearchSysCacheExists2(TYPENAMENSP, CStringGetDatum(name),
                              ObjectIdGetDatum(get_namespace_oid(extension_name, true))) &&
        has_extension()) {
        type->names = qualified_name(extension_name, name);
        statement.uses_dialect = true;
    }
}

const Registered<TreeRule> function_rule({.node = T_FuncCall, .apply = qualify_function});
const Registered<TreeRule> type_rule({.node = T_TypeName, .apply = qualify_type});

} // namespace

const char *installation_schema(const char *construct) {
    require_extension(construct);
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

List *extension_object(const char *name, const char *construct) {
    require_extension(construct);
    return qualified_name(extension_name, name);
}

bool calls_extension(const Node *expression, std::string_view name) {
    if (!IsA(expression, FuncExpr))
        return false;
    const Oid function = reinterpret_cast<const FuncExpr *>(expression)->funcid;
    return get_func_namespace(function) == get_namespace_oid(extension_name, true) &&
           get_func_name(function) == name;
}

} // namespace feature_ext::dialect
