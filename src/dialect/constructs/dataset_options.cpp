// CREATE TABLE ... WITH (schema = '...', rowvalidation = '...', label = '...') AS. These options tie a
// dataset to Adobe's other services, and mean nothing here.
#include "dialect/rules.h"
#include "dialect/statement.h"

namespace feature_ext::dialect {
namespace {

void drop_options(Statement & /*statement*/, Node *node) {
    IntoClause *into = castNode(CreateTableAsStmt, node)->into;
    List *kept = NIL;
    for (DefElem *option : each<DefElem>(into->options)) {
        const std::string_view name = option->defname;
        if (option->defnamespace != nullptr ||
            (name != "schema" && name != "rowvalidation" && name != "label"))
            kept = lappend(kept, option);
    }
    into->options = kept;
}

const Registered<TreeRule> rule({.node = T_CreateTableAsStmt, .apply = drop_options});

} // namespace
} // namespace feature_ext::dialect
