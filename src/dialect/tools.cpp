#include "dialect/tools.h"

#include "dialect/raw_tree.h"
#include "pg/citus.h"

extern "C" {
#include <catalog/namespace.h>
#include <utils/guc.h>
#include <utils/lsyscache.h>
#include <utils/varlena.h>
}

namespace feature_ext::dialect {
namespace {

bool is_catalog(const RangeVar *table) {
    const char *schema = table->schemaname;
    if (schema == nullptr) {
        const Oid relation = RelnameGetRelid(table->relname);
        schema = OidIsValid(relation) ? get_namespace_name(get_rel_namespace(relation)) : nullptr;
    }
    return schema != nullptr &&
           (strcmp(schema, "pg_catalog") == 0 || strcmp(schema, "information_schema") == 0);
}

} // namespace

bool session_belongs_to_tool() {
    if (citus::is_internal_session())
        return true;
    // The setting, since the path in force also leaves out the schemas that do not exist yet.
    List *schemas = NIL;
    SplitIdentifierString(pstrdup(namespace_search_path), ',', &schemas);
    return std::ranges::all_of(each<char>(schemas), [](std::string_view schema) {
        return schema.empty() || schema == "pg_catalog" || schema == "pg_temp";
    });
}

bool reads_only_catalogs(Node *statement) {
    bool reads_catalog = false;
    bool reads_other = false;
    walk(statement, [&](Node *node, const WithScope &scope) {
        if (!reads_other && IsA(node, RangeVar) && scope.find(castNode(RangeVar, node)).query == nullptr)
            (is_catalog(castNode(RangeVar, node)) ? reads_catalog : reads_other) = true;
    });
    return reads_catalog && !reads_other;
}

} // namespace feature_ext::dialect
