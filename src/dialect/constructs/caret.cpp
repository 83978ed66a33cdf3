// a ^ b is exclusive or in Spark and BigQuery, where it also binds less tightly than PostgreSQL's power.
#include "dialect/rules.h"
#include "dialect/statement.h"

namespace feature_ext::dialect {
namespace {

void refuse_caret(Statement &statement, Node *node) {
    const auto *expression = castNode(A_Expr, node);
    if ((statement.switches == &switches_of(Dialect::adobe) ||
         statement.switches == &switches_of(Dialect::bigquery)) &&
        list_length(expression->name) == 1 && strcmp(strVal(linitial(expression->name)), "^") == 0)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("operator ^ is not supported in dialect \"%s\"", statement.switches->name),
                errhint("Write (a # b) for exclusive or, or power(a, b)."),
                statement.position(expression->location));
}

const Registered<TreeRule> rule({.node = T_A_Expr, .apply = refuse_caret});

} // namespace
} // namespace feature_ext::dialect
