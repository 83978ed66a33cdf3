// A filter on window results has to stand in an outer query, which keeps it. FeatureWindow gets a copy, so
// that it need not compute the other columns of rows that are about to be dropped.
#include "nodes/window/plain_calls.h"
#include "nodes/window/plan/paths.h"
#include "query/lineage.h"

#include <tuple>

extern "C" {
#include <optimizer/clauses.h>
#include <optimizer/cost.h>
#include <optimizer/optimizer.h>
#include <optimizer/pathnode.h>
#include <parser/parsetree.h>
}

namespace feature_ext::window {
namespace {

// Returns the path's child if the path only sorts, gathers or projects, and otherwise null.
Path *input_of(Path *path) {
    switch (nodeTag(path)) {
    case T_ProjectionPath:
        return castNode(ProjectionPath, path)->subpath;
    case T_SortPath:
    case T_IncrementalSortPath:
        return reinterpret_cast<SortPath *>(path)->subpath;
    case T_GatherPath:
        return castNode(GatherPath, path)->subpath;
    case T_GatherMergePath:
        return castNode(GatherMergePath, path)->subpath;
    default:
        return nullptr;
    }
}

// Lists the WindowSets of the subquery's top FeatureWindow paths, of which each kind of input has its own.
// This searches the final relation, because the windows' relation still lists paths that add_path() has since
// freed.
List *top_sets_of(PlannerInfo *subquery) {
    List *sets = NIL;
    const RelOptInfo *result = fetch_upper_rel(subquery, UPPERREL_FINAL, nullptr);
    for (const List *paths : {result->pathlist, result->partial_pathlist}) {
        for (Path *top : each<Path>(paths)) {
            for (Path *path = top; path != nullptr; path = input_of(path)) {
                if (const FeatureWindowPath *ours = as_feature_window(path))
                    sets = list_append_unique_ptr(sets, ours->set);
            }
        }
    }
    return sets;
}

// The clause in the subquery's terms, or null if it may not be evaluated there or twice.
Node *translate(const Expr *clause, const RelOptInfo *relation) {
    const bool is_foreign = any_node(clause, [relation](Node *node) {
        if (IsA(node, Var))
            return planned_output(relation, node) == nullptr;
        return IsA(node, PlaceHolderVar) ||
               (IsA(node, Param) && castNode(Param, node)->paramkind == PARAM_EXEC);
    });
    if (is_foreign)
        return nullptr;
    Node *translated = replace_nodes(clause, [relation](Node *node) -> Node * {
        return IsA(node, Var) ? copy_node(planned_output(relation, node)) : nullptr;
    });
    if (contain_volatile_functions(translated) || contain_subplans(translated) ||
        !is_parallel_safe(relation->subroot, with_plain_calls(translated)))
        return nullptr;
    return translated;
}

} // namespace

void share_outer_filter(PlannerInfo *root, const RelOptInfo *subquery) {
    const Query *query = subquery->subroot->parse;
    if (!query->hasWindowFuncs || query->limitCount != nullptr || query->limitOffset != nullptr ||
        query->distinctClause != NIL || query->hasTargetSRFs)
        return;
    // The planner would take a filter's `a + 1` for the grouping column `a + 1`, which is NULL in other sets.
    if (query->groupingSets != NIL)
        return;
    const List *sets = top_sets_of(subquery->subroot);
    if (sets == NIL)
        return;

    // Keep to the order in which the outer query tests its clauses: one may guard another against an error.
    Vector<std::tuple<Cost, int, const RestrictInfo *>> clauses;
    for (const RestrictInfo *clause : each<RestrictInfo>(subquery->baserestrictinfo)) {
        if (clause->pseudoconstant || clause->security_level != subquery->baserestrict_min_security)
            return;
        QualCost cost;
        cost_qual_eval_node(&cost, as_node(clause), root);
        clauses.emplace_back(cost.per_tuple, clauses.size(), clause);
    }
    std::ranges::sort(clauses);
    for (const auto &[cost, number, clause] : clauses) {
        Node *translated = translate(clause->clause, subquery);
        if (translated == nullptr)
            return;
        for (WindowSet *set : each<WindowSet>(sets))
            set->filter = lappend(list_copy(set->filter), copy_node(translated));
    }
}

} // namespace feature_ext::window
