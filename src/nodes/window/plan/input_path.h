// Chooses what FeatureWindow reads.
#pragma once

#include "query/position.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace feature_ext::window {

// Whether the node is a column, or a field of a composite or jsonb column. None of these can fail, so it may
// be evaluated early.
bool is_field(Node *node);

// An estimate of the memory that all of a path's rows take in FeatureWindow.
double bytes_to_load(const Path *input);

struct InputPaths {
    Path *serial = nullptr;   // only choose_grouped_input() may give none
    Path *parallel = nullptr; // a partial path, or else one that the node divides itself
    int workers = 0;          // 0 if no parallel plan is safe
    // The columns that break ties, which both paths have. There are none if the rows come in that order
    // already.
    Vector<RowPosition::Key> position;
    bool may_come_in_any_order = false; // whether those columns settle all ties
};

// `output` is what the windows must produce.
InputPaths choose_input(PlannerInfo *root, RelOptInfo *relation, const PathTarget *output,
                        const RowPosition &position);

} // namespace feature_ext::window
