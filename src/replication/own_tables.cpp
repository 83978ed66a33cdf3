#include "replication/own_tables.h"

#include "pg/decoding.h"
#include "pg/extension.h"
#include "pg/own_sql.h"
#include "pg/trigger_calls.h"

extern "C" {
#include <access/xact.h>
#include <catalog/namespace.h>
#include <catalog/pg_class.h>
#include <catalog/pg_subscription_rel.h>
#include <tcop/utility.h>
}

namespace feature_ext::replication {
namespace {

// RangeVarGetRelid would ask for USAGE on the schema, which CREATE TABLE does not need.
void hide_if_own(const RangeVar *name) {
    if (name->schemaname != nullptr && strcmp(name->schemaname, "feature_ext") != 0)
        return;
    const Oid table = name->schemaname != nullptr ? get_relname_relid(name->relname, own_schema())
                                                  : RelnameGetRelid(name->relname);
    if (get_rel_relkind(table) == RELKIND_RELATION && get_rel_namespace(table) == own_schema())
        hide_from_decoding(table);
}

// A table that is being copied has a slot on the publisher, which only REFRESH PUBLICATION can drop.
void leave_subscriptions() {
    for (const SqlRow &row : run_as_extension_owner(R"(
            SELECT srsubid, srrelid FROM pg_subscription_rel JOIN pg_class ON oid = srrelid
            WHERE relnamespace = 'feature_ext'::regnamespace AND srsubstate IN ('i', 'r'))"))
        RemoveSubscriptionRel(DatumGetObjectId(row.datum(0)), DatumGetObjectId(row.datum(1)));
}

void after_table_command(Node *statement) {
    if (IsA(statement, CreateStmt))
        hide_if_own(castNode(CreateStmt, statement)->relation);
    else if (IsA(statement, AlterTableStmt))
        hide_if_own(castNode(AlterTableStmt, statement)->relation);
}

} // namespace

void run_and_hide_own_tables(const UtilityCall &call, NextUtility next) {
    next(call);
    if (!IsBinaryUpgrade || !IsA(call.statement(), CreateStmt))
        return;
    CommandCounterIncrement();
    after_table_command(call.statement());
}

} // namespace feature_ext::replication

SQL_FUNCTION(feature_ext_follow_replication_command) {
    using namespace feature_ext::replication;
    Node *statement = feature_ext::event_trigger_call(fcinfo).parsetree;
    if (IsA(statement, CreateSubscriptionStmt) || IsA(statement, AlterSubscriptionStmt))
        leave_subscriptions();
    else
        after_table_command(statement);
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_exclude_from_replication) {
    using namespace feature_ext;
    PreventCommandIfReadOnly("exclude_from_replication()");
    for (const SqlRow &table : run_as_extension_owner(
             "SELECT oid FROM pg_class WHERE relnamespace = 'feature_ext'::regnamespace AND relkind = 'r'"))
        hide_from_decoding(DatumGetObjectId(table.datum(0)));
    replication::leave_subscriptions();
    PG_RETURN_VOID();
}
