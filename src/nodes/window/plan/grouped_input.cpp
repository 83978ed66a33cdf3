#include "nodes/window/plan/grouped_input.h"

#include "index/plan/subqueries.h"
#include "nodes/window/plan/paths.h"
#include "nodes/window/timeline/emit_clause.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <optimizer/pathnode.h>
}

namespace feature_ext::window {

Path *below_projections(Path *path) {
    while (IsA(path, ProjectionPath))
        path = castNode(ProjectionPath, path)->subpath;
    return path;
}

index::GroupingKeys keys_of(PlannerInfo *root, const List *clauses) {
    index::GroupingKeys keys;
    for (SortGroupClause *clause : each<SortGroupClause>(clauses)) {
        keys.expressions = lappend(keys.expressions, get_sortgroupclause_expr(clause, root->processed_tlist));
        keys.equality_operators = lappend_oid(keys.equality_operators, clause->eqop);
    }
    return keys;
}

int entity_keys_among(Path *path, const index::GroupingKeys &keys) {
    const PlannerInfo *subroot = nullptr;
    const List *values = keys.expressions;
    for (path = below_projections(path); IsA(path, SubqueryScanPath);
         path = below_projections(castNode(SubqueryScanPath, path)->subpath)) {
        subroot = path->parent->subroot;
        values = index::in_subquery(path->parent, values);
    }
    const FeatureWindowPath *windows = as_feature_window(path);
    if (subroot == nullptr || windows == nullptr)
        return 0;

    const auto is_given = [&](SortGroupClause *key) {
        Node *wanted = get_sortgroupclause_expr(key, subroot->processed_tlist);
        for (int at = 0; at < list_length(values); ++at) {
            if (key->eqop == list_nth_oid(keys.equality_operators, at) && equal(wanted, list_nth(values, at)))
                return !contain_volatile_functions(wanted);
        }
        return false;
    };
    const List *entity = windows->set->entity_key;
    return std::ranges::all_of(each<SortGroupClause>(entity), is_given) ? list_length(entity) : 0;
}

std::optional<InputPaths> choose_grouped_input(PlannerInfo *root, RelOptInfo *relation,
                                               const InputPaths &usual, std::span<const WindowSet> sets) {
    // EMIT would read its input twice, and the nodes above may need the order of all rows.
    const WindowSet &set = sets.front();
    if (sets.size() > 1 || set.entity_key == NIL || EmitClause::find(set.calls))
        return std::nullopt;
    const index::GroupingKeys keys = keys_of(root, set.entity_key);
    // The lists are sorted by cost. An entity's rows have the same order in each such path.
    const auto cheapest = [&](const List *paths) -> Path * {
        for (Path *path : each<Path>(paths)) {
            if (path->param_info == nullptr && entity_keys_among(path, keys) == list_length(set.entity_key))
                return &create_projection_path(root, relation, path, usual.serial->pathtarget)->path;
        }
        return nullptr;
    };
    InputPaths input = usual;
    input.serial = cheapest(relation->pathlist);
    input.parallel = cheapest(relation->partial_pathlist);
    input.workers =
        input.parallel != nullptr && input.parallel->parallel_safe ? input.parallel->parallel_workers : 0;
    return input.serial != nullptr || input.workers > 0 ? std::optional(input) : std::nullopt;
}

} // namespace feature_ext::window
