#include "citus/markers.h"

#include "nodes/window/marked_frame.h"
#include "nodes/window/timeline/emit_clause.h"
#include "pg/citus.h"
#include "pg/expressions.h"
#include "pg/query_building.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <parser/parsetree.h>
#include <rewrite/rewriteManip.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::citus {
namespace {

using window::EmitClause;

// Whether each partition of every window lies on one shard, so that Citus can push the windows down.
bool runs_on_shards(const QueryLevel &level) {
    return std::ranges::none_of(
        each<WindowClause>(level.query->windowClause), [&](const WindowClause *window) {
            return OidIsValid(scattering_table(
                level, get_sortgrouplist_exprs(window->partitionClause, level.query->targetList)));
        });
}

Expr *as_subquery(Expr *value) {
    auto *query = makeNode(Query);
    query->commandType = CMD_SELECT;
    query->canSetTag = true;
    query->jointree = makeFromExpr(NIL, nullptr);
    query->hasSubLinks = checkExprHasSubLink(as_node(value));
    IncrementVarSublevelsUp(as_node(value), 1, 0);
    query->targetList = list_of(makeTargetEntry(value, 1, pstrdup("time"), false));
    auto *link = makeNode(SubLink);
    link->subLinkType = EXPR_SUBLINK;
    link->subselect = as_node(query);
    link->location = -1;
    return as_expression(link);
}

// Wraps EMIT's mutable arguments in subqueries, which Citus runs once on the coordinator. Otherwise each
// shard would have its own now().
void evaluate_times_once(Query *query, const EmitClause &clause) {
    for (int at = 0; at < list_length(clause.call->args); at++) {
        Expr *time = nth<Expr>(clause.call->args, at);
        if (IsA(time, SubLink) || !contain_mutable_functions(as_node(time)) ||
            !reads_citus_table(as_node(query)))
            continue;
        lfirst(list_nth_cell(clause.call->args, at)) = as_subquery(time);
        query->hasSubLinks = true;
    }
}

// When the coordinator computes the windows, Citus leaves to the shards each column that has no window call.
// So this wraps the tick time in a CASE that tests the EMIT call. That test is false only on rows that EMIT
// drops.
void keep_tick_time_with_windows(const Query *query, const EmitClause &clause) {
    for (TargetEntry *column : each<TargetEntry>(query->targetList)) {
        if (window::is_tick_time(as_node(column->expr)) && !checkExprHasSubLink(as_node(clause.call)))
            column->expr = only_when(as_expression(is_not_null(as_node(clause.call))), column->expr);
    }
}

// Gives an INSERT a volatile condition that is always true. Citus then runs its SELECT as a separate query,
// and ignores the condition. An INSERT has a condition of its own only if it comes from a rule.
void make_volatile(Query *insert, Oid table) {
    Node *always = null_test(
        makeFuncExpr(F_CLOCK_TIMESTAMP, TIMESTAMPTZOID, NIL, InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL),
        IS_NOT_NULL);
    if (insert->jointree->quals != nullptr && !equal(insert->jointree->quals, always))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot apply a rule's condition to rows for Citus table \"%s\" in a statement that "
                       "has the dialect's frames or EMIT",
                       get_rel_name(table)),
                errhint("Put the condition in the query, and insert into that table directly."));
    insert->jointree->quals = always;
}

// Before it sends a write to the shards, Citus evaluates the stable functions in it, markers included, unless
// it is an INSERT ... SELECT that has a volatile function.
void protect_from_write(const QueryLevel &level) {
    for (const QueryLevel *outer = level.outer; outer != nullptr; outer = outer->outer) {
        Query *write = outer->query;
        const Oid table =
            write->resultRelation > 0 ? rt_fetch(write->resultRelation, write->rtable)->relid : 0;
        if (!OidIsValid(table) || !manages_table(table))
            continue;
        if (write->commandType == CMD_INSERT)
            make_volatile(write, table);
        else if (reads_citus_table(as_node(level.query)))
            ereport(
                ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg(
                    "cannot change rows of Citus table \"%s\" in a statement that has the dialect's frames "
                    "or EMIT",
                    get_rel_name(table)),
                errhint(
                    "Use INSERT ... SELECT ... ON CONFLICT, or put the query's result in a table first."));
    }
}

} // namespace

void adapt_markers(const QueryLevel &level) {
    Query *query = level.query;
    const std::optional<EmitClause> clause = EmitClause::find(query->targetList);
    if (clause && runs_on_shards(level))
        evaluate_times_once(query, *clause);
    else if (clause)
        keep_tick_time_with_windows(query, *clause);
    if ((clause && clause->has_ticks()) ||
        std::ranges::any_of(each<WindowClause>(query->windowClause), window::marker_text))
        protect_from_write(level);
}

} // namespace feature_ext::citus
