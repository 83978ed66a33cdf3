// Finds out that a path's rows come grouped by entity, because a subquery's FeatureWindow gives them.
#pragma once

#include "index/plan/paths.h"
#include "nodes/window/plan/input_path.h"
#include "nodes/window/plan/window_sets.h"

#include <optional>

namespace feature_ext::window {

Path *below_projections(Path *path);

index::GroupingKeys keys_of(PlannerInfo *root, const List *clauses);

// If the path's rows come from a FeatureWindow whose entity is among `keys`, returns the number of the
// entity's keys, and otherwise 0. The rows of each such entity come from one process, and follow each other.
int entity_keys_among(Path *path, const index::GroupingKeys &keys);

// Works like choose_input(), but returns paths only if they give the rows grouped by the lowest node's
// entity.
std::optional<InputPaths> choose_grouped_input(PlannerInfo *root, RelOptInfo *relation,
                                               const InputPaths &usual, std::span<const WindowSet> sets);

} // namespace feature_ext::window
