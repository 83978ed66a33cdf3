// The dialect finds functions and types in schema feature_ext, after all of the search path.
#include "dialect/calls/translations.h"
#include "dialect/lookup.h"
#include "dialect/rules.h"
#include "dialect/statement.h"

extern "C" {
#include <utils/syscache.h>
}

namespace feature_ext::dialect {
namespace {

void qualify_function(Statement &statement, Node *node) {
    auto *call = castNode(FuncCall, node);
    const char *name = unqualified_function(node);
    const int arguments =
        list_length(call->args) + (call->agg_within_group ? list_length(call->agg_order) : 0);
    if (name == nullptr || functions_named(call->funcname, arguments) != nullptr ||
        has_translation(statement, name) || !has_extension())
        return;
    // Ours has that name only for Citus's sake, and holds partial states.
    if (strcmp(name, "array_agg") == 0)
        return;
    if (List *ours = qualified_name("feature_ext", name); functions_named(ours, arguments) != nullptr) {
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
        SearchSysCacheExists2(TYPENAMENSP, CStringGetDatum(name), ObjectIdGetDatum(own_schema()))) {
        type->names = qualified_name("feature_ext", name);
        statement.uses_dialect = true;
    }
}

const Registered<TreeRule> function_rule({.node = T_FuncCall, .apply = qualify_function});
const Registered<TreeRule> type_rule({.node = T_TypeName, .apply = qualify_type});

} // namespace
} // namespace feature_ext::dialect
