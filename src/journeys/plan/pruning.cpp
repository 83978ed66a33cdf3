// Tells each data view and report in a statement which of its columns and rows the statement reads.
#include "journeys/plan/hooks.h"

#include "citus/placement.h"
#include "journeys/plan/journey_query.h"
#include "journeys/tasks/window_function.h"
#include "nodes/aggregate/hooks.h"
#include "pg/citus.h"
#include "pg/extension.h"
#include "pg/query_reading.h"

extern "C" {
#include <nodes/makefuncs.h>
#include <optimizer/optimizer.h>
#include <rewrite/rewriteManip.h>
#include <utils/guc.h>
}

namespace feature_ext::journeys {
namespace {

bool enabled = true;

// Calls `visit` on each query that is directly within a query. Its expressions are searched only if need be.
template <typename Visit>
void for_each_subquery(Query *query, const Visit &visit) {
    if (query->hasSubLinks) {
        for_each_child(as_node(query), [&](Node *part) {
            if (IsA(part, Query))
                visit(castNode(Query, part));
            else if (!IsA(part, RangeTblEntry))
                any_node(part, [&](Node *node) {
                    if (IsA(node, Query))
                        visit(castNode(Query, node));
                    return false;
                });
        });
        return;
    }
    for (const CommonTableExpr *named : each<CommonTableExpr>(query->cteList))
        visit(castNode(Query, named->ctequery));
    for (const RangeTblEntry *entry : each<RangeTblEntry>(query->rtable)) {
        if (entry->rtekind == RTE_SUBQUERY)
            visit(entry->subquery);
    }
}

bool has_journey(Query *query) {
    check_stack_depth();
    bool found = query->hasWindowFuncs && any_node(query->targetList, &is_journey);
    for_each_subquery(query, [&](Query *subquery) { found = found || has_journey(subquery); });
    return found;
}

// The subquery or WITH query that only this range table entry reads, or null.
Query *own_subquery(const Query *query, int rt_index) {
    const RangeTblEntry *entry = entry_of(query, rt_index);
    if (entry->rtekind != RTE_CTE || entry->ctelevelsup > 0)
        return entry->rtekind == RTE_SUBQUERY ? entry->subquery : nullptr;
    for (const CommonTableExpr *named : each<CommonTableExpr>(query->cteList)) {
        if (strcmp(named->ctename, entry->ctename) == 0 && named->cterefcount == 1 && !named->cterecursive)
            return castNode(Query, named->ctequery);
    }
    return nullptr;
}

// Replaces the columns that are not read by NULL. The planner does the same, but too late to remove a window.
void drop_unread_columns(Query *query, const List *read, bool with_windows) {
    if (query->setOperations != nullptr || list_member_int(read, InvalidAttrNumber))
        return;
    for (TargetEntry *column : each<TargetEntry>(query->targetList)) {
        Node *value = as_node(column->expr);
        if (!column->resjunk && column->ressortgroupref == 0 && !list_member_int(read, column->resno) &&
            !contain_volatile_functions(value) && !expression_returns_set(value) &&
            (with_windows || !contain_windowfuncs(value)))
            column->expr =
                as_expression(makeNullConst(exprType(value), exprTypmod(value), exprCollation(value)));
    }
}

void prune_journey(Query *query, int rt_index, JourneyQuery &journey, const ColumnConditions &conditions,
                   ParamListInfo parameters) {
    Query *subquery = own_subquery(query, rt_index);
    drop_unread_columns(subquery, columns_read(query, rt_index), true);
    const auto selection = std::ranges::find_if(conditions, [&](const ColumnCondition &condition) {
        return !OidIsValid(condition.test.op) && journey.is_event_number(condition.column);
    });
    if (selection == conditions.end())
        return journey.skip_events(0, conditions, parameters);

    Node *written = *selection->clause_slot;
    selection->remove();
    const List *read = columns_read(query, rt_index);
    if (!list_member_int(read, selection->column) && !list_member_int(read, InvalidAttrNumber) &&
        journey.make_plain(selection->column, conditions)) {
        if (RangeTblEntry *entry = entry_of(query, rt_index); entry->rtekind == RTE_SUBQUERY)
            entry->eref->aliasname = pstrdup(aggregate::batch_scan_alias);
        return;
    }
    *selection->clause_slot = written;
    journey.skip_events(selection->column, conditions, parameters);
}

// `above` are the conditions on the query's own columns.
void prune(Query *query, std::span<const ColumnCondition> above, ParamListInfo parameters) {
    check_stack_depth();
    Vector<const Query *> done;
    // A set operation reads all columns of its branches.
    const int entries = query->setOperations == nullptr ? list_length(query->rtable) : 0;
    for (int rt_index = 1; rt_index <= entries; ++rt_index) {
        Query *subquery = own_subquery(query, rt_index);
        if (subquery == nullptr || subquery->commandType != CMD_SELECT || !has_journey(subquery))
            continue;
        done.push_back(subquery);
        const ColumnConditions conditions = conditions_on(query, rt_index, above);
        if (JourneyQuery *journey = JourneyQuery::of(subquery)) {
            prune_journey(query, rt_index, *journey, conditions, parameters);
            prune(subquery, {}, parameters);
        } else {
            drop_unread_columns(subquery, columns_read(query, rt_index), false);
            prune(subquery, conditions, parameters);
        }
    }
    for_each_subquery(query, [&](Query *subquery) {
        if (std::ranges::count(done, subquery) == 0 && has_journey(subquery))
            prune(subquery, {}, parameters);
    });
}

void prune_journeys(Query *statement, ParamListInfo parameters) {
    if (!has_journey(statement) || awaits_update())
        return;
    // Citus sends the query's text to the shards, which prune it.
    if (!citus::is_loaded() || !citus::reads_citus_table(as_node(statement)))
        prune(statement, {}, parameters);
}

} // namespace

void initialize() {
    DefineCustomBoolVariable("feature_ext.enable_journey_pruning",
                             "Lets data views and reports skip the columns and events that cannot matter.",
                             nullptr, &enabled, true, PGC_USERSET, GUC_EXPLAIN, nullptr, nullptr, nullptr);
}

PlannedStmt *plan_with_pruning(const PlannerCall &call, NextPlanner next) {
    if (enabled)
        prune_journeys(call.query, call.parameters);
    return next(call);
}

} // namespace feature_ext::journeys
