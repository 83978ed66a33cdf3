// Lets FeatureWindow read its tables through event indexes.
#pragma once

#include "nodes/window/plan/input_path.h"
#include "nodes/window/plan/window_sets.h"

#include <optional>

namespace feature_ext::window {

inline constexpr const char *index_subject = "Event Index"; // for note_declined()

struct IndexedInput {
    InputPaths input;
    bool is_grouped; // whether the rows come grouped by the lowest node's entity
};

// Works like choose_input(), but for paths that read event indexes. It notes for EXPLAIN why an index is not
// used.
std::optional<IndexedInput> choose_indexed_input(PlannerInfo *root, RelOptInfo *relation,
                                                 const PathTarget *output, const RowPosition &position,
                                                 std::span<const WindowSet> sets);

} // namespace feature_ext::window
