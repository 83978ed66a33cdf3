// Chooses what FeatureWindow reads.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace feature_ext::window {

// `output` is what the windows must produce.
Path *choose_input(PlannerInfo *root, RelOptInfo *input, const PathTarget *output);

// How many workers may each read all of `path` and keep a share of its entities; 0 if that is not safe.
int workers_for(PlannerInfo *root, RelOptInfo *input, Path *path);

} // namespace feature_ext::window
