#include "nodes/window/plan/demand.h"

#include "pg/parser.h"
#include "pg/planner.h"
#include "pg/scoped_value.h"
#include "query/lineage.h"

extern "C" {
#include <optimizer/clauses.h>
#include <optimizer/optimizer.h>
#include <tcop/utility.h>
}

namespace feature_ext::window {
namespace {

// The innermost command that runs a query, or else the client.
struct Caller {
    const ErrorContextCallback *context;
    Demand demand;
};

constexpr Caller client{nullptr, Demand::client};
const Caller *caller = &client;

// A function does not tell the planner how many rows it will take. It shows only by the error context that
// SPI and SQL functions push, whose argument describes their query. The relay's context has no argument.
Demand demand_of_caller() {
    for (const ErrorContextCallback *context = error_context_stack;
         context != nullptr && context != caller->context; context = context->previous) {
        if (context->arg != nullptr)
            return Demand::unknown;
    }
    return caller->demand;
}

bool stores_rows(const Node *command) {
    return command != nullptr &&
           (IsA(command, CreateTableAsStmt) || IsA(command, RefreshMatViewStmt) || IsA(command, CopyStmt));
}

bool has_limit(const Query *query) {
    Node *count = query->limitCount;
    return count != nullptr && !(IsA(count, Const) && castNode(Const, count)->constisnull);
}

// Whether a filter such as `row_number <= 20` ends the level's windows. With PARTITION BY it skips to the
// next partition instead.
bool stops_at_run_condition(const PlannerInfo *root) {
    const List *windows = root->parse->windowClause;
    if (!root->parse->hasWindowFuncs)
        return false;
    const WindowFuncLists *used = find_window_functions(as_node(root->processed_tlist), list_length(windows));
    return std::ranges::any_of(each<WindowClause>(windows), [used](const WindowClause *window) {
        return window->partitionClause == NIL &&
               run_conditions(window, used->windowFuncs[window->winref]) != NIL;
    });
}

bool has_limit_or_exists(Node *node) {
    check_stack_depth();
    bool found = (IsA(node, Query) && has_limit(castNode(Query, node))) ||
                 (IsA(node, SubLink) && castNode(SubLink, node)->subLinkType == EXISTS_SUBLINK);
    for_each_child(node, [&found](Node *child) { found = found || has_limit_or_exists(child); });
    return found;
}

// Whether the joins read all of a relation's rows, whichever way they are planned.
bool reads_all_of(Node *from, Index relation) {
    check_stack_depth();
    if (IsA(from, RangeTblRef))
        return castNode(RangeTblRef, from)->rtindex == static_cast<int>(relation);
    if (IsA(from, FromExpr)) {
        const List *items = castNode(FromExpr, from)->fromlist;
        return list_length(items) == 1 && reads_all_of(nth<Node>(items, 0), relation);
    }
    const JoinExpr *join = castNode(JoinExpr, from);
    return (IS_OUTER_JOIN(join->jointype) && reads_all_of(join->larg, relation)) ||
           (join->jointype == JOIN_FULL && reads_all_of(join->rarg, relation));
}

// The subquery in FROM that is being planned, or null. The planner sizes relations in this order.
const RelOptInfo *subquery_in_planning(const PlannerInfo *root) {
    for (const RelOptInfo *relation : std::span(root->simple_rel_array, root->simple_rel_array_size)) {
        if (relation != nullptr && relation->reloptkind == RELOPT_BASEREL &&
            relation->rtekind == RTE_SUBQUERY && relation->pathlist == NIL && relation->rows == 0)
            return relation;
    }
    return nullptr;
}

// The rows whose demand is in question, as one query level sees them.
struct Rows {
    // If set, the rows are the output of the level's own windows, and have the order of one of these paths.
    const List *window_paths = NIL;
    // Otherwise the rows come from the subquery with this range table index, and are not sorted by any of
    // `unsorted_columns`.
    Index relation = 0;
    const Bitmapset *unsorted_columns = nullptr;

    bool may_be_sorted_by(const Expr *key) const {
        if (window_paths != NIL)
            return std::ranges::any_of(each<Path>(window_paths), [key](const Path *path) {
                return path->pathkeys != NIL &&
                       any_member(nth<PathKey>(path->pathkeys, 0), [key](const Expr *member) {
                           return equal(without_relabeling(member), without_relabeling(key));
                       });
            });
        return !contain_volatile_functions(as_node(key)) && !any_node(key, [this](Node *node) {
            if (!IsA(node, Var))
                return IsA(node, Aggref) || IsA(node, WindowFunc);
            const Var *column = castNode(Var, node);
            return column->varno == static_cast<int>(relation) && column->varattno > 0 &&
                   bms_is_member(column->varattno, unsorted_columns);
        });
    }

    // Whether a step that needs the rows in order of one of the first `count` keys must read them all first.
    bool must_be_sorted_for(const List *keys, int count) const {
        return keys != NIL &&
               std::ranges::none_of(each<PathKey>(keys).first(count), [this](const PathKey *key) {
                   return any_member(key, [this](const Expr *member) { return may_be_sorted_by(member); });
               });
    }

    template <typename Test>
    static bool any_member(const PathKey *key, const Test &test) {
        return std::ranges::any_of(each<EquivalenceMember>(key->pk_eclass->ec_members), test,
                                   &EquivalenceMember::em_expr);
    }
};

Consumers consumers_of_result(PlannerInfo *root, const Rows &rows);

// Follows the steps of a query level in the order in which they run.
Consumers consumers_in(PlannerInfo *root, const Rows &rows) {
    check_stack_depth();
    const Query *query = root->parse;
    const bool is_below_windows = rows.window_paths == NIL;
    const auto groups_all = [&](const List *keys) {
        return rows.must_be_sorted_for(keys, list_length(keys));
    };
    if (is_below_windows &&
        ((query->hasAggs && query->groupClause == NIL) || groups_all(root->group_pathkeys) ||
         rows.must_be_sorted_for(root->window_pathkeys, 1)))
        return {Demand::all};
    if (stops_at_run_condition(root))
        return {Demand::part};
    if (groups_all(root->distinct_pathkeys) || rows.must_be_sorted_for(root->sort_pathkeys, 1) ||
        query->commandType != CMD_SELECT)
        return {Demand::all};
    if (has_limit(query))
        return {Demand::part};
    Consumers consumers = consumers_of_result(root, rows);
    consumers.want_order = consumers.want_order || root->sort_pathkeys != NIL;
    return consumers;
}

Consumers consumers_of_result(PlannerInfo *root, const Rows &rows) {
    PlannerInfo *parent = root->parent_root;
    if (parent == nullptr)
        return {root->tuple_fraction > 0 ? Demand::part : demand_of_caller()};
    // WITH queries and then sublinks are planned before the parent has relations.
    if (list_length(parent->cte_plan_ids) < list_length(parent->parse->cteList))
        return {has_limit_or_exists(as_node(parent->parse)) ? Demand::part : Demand::unknown};
    if (parent->simple_rel_array == nullptr)
        return {root->tuple_fraction > 0 ? Demand::part : Demand::all};
    if (parent->parse->setOperations != nullptr)
        return consumers_in(parent, {});
    const RelOptInfo *relation = subquery_in_planning(parent);
    if (relation == nullptr)
        return {Demand::all}; // LastJoin plans its right side later, and reads all of it.

    // The columns of a flattened UNION ALL need not be those of its branches.
    Bitmapset *unsorted = nullptr;
    for (const TargetEntry *entry : each<TargetEntry>(root->processed_tlist)) {
        if (!parent->simple_rte_array[relation->relid]->inh && !rows.may_be_sorted_by(entry->expr))
            unsorted = bms_add_member(unsorted, entry->resno);
    }
    Consumers consumers = consumers_in(parent, {NIL, relation->relid, unsorted});
    if (!reads_all_of(as_node(parent->parse->jointree), relation->relid))
        consumers.demand = std::min(consumers.demand, Demand::unknown);
    return consumers;
}

} // namespace

void run_and_note_demand(const UtilityCall &call, NextUtility next) {
    Node *command = call.statement();
    const bool is_explain = IsA(command, ExplainStmt);
    if (is_explain)
        command = castNode(Query, castNode(ExplainStmt, command)->query)->utilityStmt;
    const Caller own{error_context_stack, stores_rows(command) ? Demand::all : Demand::client};
    if (stores_rows(command) || is_explain)
        with_value(caller, &own, [&] { next(call); });
    else
        next(call);
}

Consumers consumers_of_windows(PlannerInfo *root, const List *paths) {
    Assert(paths != NIL);
    return consumers_in(root, {paths});
}

Demand demand_for_join(PlannerInfo *root, const RelOptInfo *join, const RelOptInfo *left) {
    bool is_read_whole = bms_is_subset(root->all_baserels, join->relids);
    for (int member = -1; (member = bms_next_member(left->relids, member)) >= 0;)
        is_read_whole = is_read_whole || reads_all_of(as_node(root->parse->jointree), member);
    return std::min(consumers_in(root, {}).demand, is_read_whole ? Demand::all : Demand::unknown);
}

bool is_rescanned(const PlannerInfo *root) {
    for (const PlannerInfo *outer = root->parent_root; outer != nullptr; outer = outer->parent_root) {
        if (outer->plan_params != NIL || outer->non_recursive_path != nullptr)
            return true;
    }
    return false;
}

} // namespace feature_ext::window
