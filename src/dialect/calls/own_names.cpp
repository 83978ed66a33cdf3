// The dialect finds functions, procedures, types and views in schema feature_ext, after all of the search
// path.
#include "dialect/actions.h"
#include "dialect/calls/translations.h"
#include "dialect/lookup.h"
#include "dialect/raw_tree.h"
#include "dialect/statement.h"

extern "C" {
#include <catalog/pg_class.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
}

namespace feature_ext::dialect {

void find_own_function(Statement &statement, Node *node) {
    auto *call = castNode(FuncCall, node);
    const char *name = unqualified_function(node);
    const int arguments =
        list_length(call->args) + (call->agg_within_group ? list_length(call->agg_order) : 0);
    if (name == nullptr || functions_named(call->funcname, arguments) != nullptr ||
        has_translation(statement, name) || !has_extension())
        return;
    // feature_ext.array_agg collects partial states, and has that name only so that Citus accepts it.
    if (strcmp(name, "array_agg") == 0)
        return;
    if (List *ours = qualified_name("feature_ext", name); functions_named(ours, arguments) != nullptr) {
        call->funcname = ours;
        statement.uses_dialect = true;
    }
}

void find_own_procedure(Statement & /*statement*/, Node *node) {
    FuncCall *call = castNode(CallStmt, node)->funccall;
    const char *name = unqualified_function(as_node(call));
    if (name == nullptr || functions_named(call->funcname, -1) != nullptr || !has_extension())
        return;
    if (List *ours = qualified_name("feature_ext", name); functions_named(ours, -1) != nullptr)
        call->funcname = ours;
}

// Only a SELECT finds a view in this way, so that a mistaken search path never changes the extension's data.
void find_own_views(Statement &statement, Node *node) {
    if (statement.missing_tables == NIL)
        return;
    for_each_from_item(castNode(SelectStmt, node)->fromClause, [&](Node *item) {
        if (list_member_ptr(statement.missing_tables, item) &&
            get_rel_relkind(get_relname_relid(castNode(RangeVar, item)->relname, own_schema())) ==
                RELKIND_VIEW) {
            castNode(RangeVar, item)->schemaname = pstrdup("feature_ext");
            statement.uses_dialect = true;
        }
    });
}

void find_own_type(Statement &statement, Node *node) {
    auto *type = castNode(TypeName, node);
    if (list_length(type->names) != 1)
        return;
    const char *name = strVal(linitial(type->names));
    if (!OidIsValid(TypenameGetTypid(name)) &&
        SearchSysCacheExists2(TYPENAMENSP, CStringGetDatum(name), ObjectIdGetDatum(own_schema()))) {
        type->names = qualified_name("feature_ext", name);
        statement.uses_dialect = true;
    }
}

} // namespace feature_ext::dialect
