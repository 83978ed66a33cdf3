#include "replication/published_tables.h"

#include "pg/decoding.h"
#include "pg/extension.h"
#include "pg/nodes.h"

extern "C" {
#include <catalog/pg_proc.h>
#include <executor/executor.h>
#include <utils/builtins.h>
#include <utils/fmgroids.h>
#include <utils/syscache.h>
}

namespace feature_ext::replication {
namespace {

bool lists_published_tables(Node *node) {
    return IsA(node, FuncExpr) && castNode(FuncExpr, node)->funcid == F_PG_GET_PUBLICATION_TABLES;
}

// Redirects a call of pg_get_publication_tables. It is left alone in a database that lacks the extension or
// awaits its update.
void redirect(FuncExpr *call) {
    const Oid argument = INTERNALOID;
    const Oid function =
        GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(published_tables_function),
                        PointerGetDatum(buildoidvector(&argument, 1)), ObjectIdGetDatum(own_schema()));
    if (!OidIsValid(function))
        return;
    call->funcid = function;
    call->funcvariadic = false;
}

void redirect_calls(Query *query);

bool visit(Node *node, void *context) {
    if (node == nullptr)
        return false;
    if (IsA(node, Query)) {
        redirect_calls(castNode(Query, node));
        return false;
    }
    if (lists_published_tables(node))
        redirect(castNode(FuncExpr, node));
    return expression_tree_walker(node, tree_callback(visit), context);
}

// Every query comes here, so this looks into expressions only where a call could be.
void redirect_calls(Query *query) {
    check_stack_depth();
    if (query->hasSubLinks || query->hasTargetSRFs) {
        query_tree_walker(query, tree_callback(visit), nullptr, QTW_IGNORE_JOINALIASES);
        return;
    }
    visit(as_node(query->cteList), nullptr);
    for (const RangeTblEntry *entry : each<RangeTblEntry>(query->rtable)) {
        visit(as_node(entry->subquery), nullptr);
        visit(as_node(entry->functions), nullptr);
    }
}

} // namespace

PlannedStmt *plan_without_hidden_tables(const PlannerCall &call, NextPlanner next) {
    redirect_calls(call.query);
    return next(call);
}

} // namespace feature_ext::replication

SQL_FUNCTION(feature_ext_published_tables) {
    for (;;) {
        const Datum row = pg_get_publication_tables(fcinfo);
        if (fcinfo->isnull)
            return row;
        bool is_null = false;
        const Datum table = GetAttributeByName(DatumGetHeapTupleHeader(row), "relid", &is_null);
        if (!feature_ext::is_hidden_from_decoding(DatumGetObjectId(table)))
            return row;
    }
}
