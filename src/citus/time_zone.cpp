#include "citus/time_zone.h"

#include "pg/citus.h"
#include "pg/extension.h"
#include "pg/own_sql.h"
#include "pg/parser.h"

extern "C" {
#include <access/transam.h>
#include <catalog/namespace.h>
#include <catalog/pg_proc.h>
#include <utils/fmgroids.h>
#include <utils/guc.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
}

namespace feature_ext::citus {
namespace {

// PostgreSQL's volatile functions, such as nextval, use no time zone. Users often declare a function
// immutable although it uses one.
bool function_may_use_time_zone(Oid function, void * /*context*/) {
    if (function == F_NOW || function == F_TRANSACTION_TIMESTAMP || function == F_STATEMENT_TIMESTAMP)
        return false;
    if (function < FirstNormalObjectId)
        return func_volatile(function) == PROVOLATILE_STABLE;
    return func_volatile(function) != PROVOLATILE_IMMUTABLE || get_func_namespace(function) != own_schema();
}

// A PlannedStmt has no field for an extension, but its copies keep its dependencies. The planner records none
// on built-in functions, so one on set_config can serve as a flag.
PlanInvalItem *time_zone_flag() {
    auto *flag = makeNode(PlanInvalItem);
    flag->cacheId = PROCOID;
    flag->hashValue = GetSysCacheHashValue1(PROCOID, ObjectIdGetDatum(F_SET_CONFIG));
    return flag;
}

bool has_time_zone_flag(const PlannedStmt *plan) {
    if (plan->invalItems == NIL)
        return false;
    const PlanInvalItem *flag = time_zone_flag();
    return std::ranges::any_of(each<PlanInvalItem>(plan->invalItems), [&](const PlanInvalItem *rt_index) {
        return rt_index->cacheId == flag->cacheId && rt_index->hashValue == flag->hashValue;
    });
}

// Citus passes a setting on only to shards that it reads in a transaction block.
void in_session_time_zone(FunctionRef<void()> work) {
    in_transaction_block([&] {
        share_time_zone();
        const int settings_level = NewGUCNestLevel();
        set_until_level_ends("citus.select_opens_transaction_block", "on");
        work();
        AtEOXact_GUC(true, settings_level);
    });
}

// Whether the command makes the shards convert their own rows, or compute a new column's default.
bool computes_on_shards(const Node *statement) {
    if (!IsA(statement, AlterTableStmt) || !is_loaded() || !is_installed())
        return false;
    const auto *alter = reinterpret_cast<const AlterTableStmt *>(statement);
    const auto computes = [](const AlterTableCmd *command) {
        return command->subtype == AT_AlterColumnType || command->subtype == AT_AddColumn;
    };
    return std::ranges::any_of(each<AlterTableCmd>(alter->cmds), computes) &&
           manages_table(RangeVarGetRelid(alter->relation, NoLock, true)) && has_extension();
}

} // namespace

bool may_use_time_zone(Node *node) {
    if (IsA(node, SQLValueFunction))
        return exprType(node) != TIMESTAMPTZOID && exprType(node) != NAMEOID;
    return IsA(node, XmlExpr) || check_functions_in_node(node, function_may_use_time_zone, nullptr);
}

void require_time_zone(PlannedStmt *plan) {
    plan->invalItems = lappend(plan->invalItems, time_zone_flag());
}

void execute_in_time_zone(const PlannedStmt *plan, FunctionRef<void()> execute) {
    if (is_loaded() && has_time_zone_flag(plan))
        in_session_time_zone(execute);
    else
        execute();
}

void run_in_time_zone(const UtilityCall &call, NextUtility next) {
    if (computes_on_shards(call.statement()))
        in_session_time_zone([&] { next(call); });
    else
        next(call);
}

} // namespace feature_ext::citus
