// Finds out whether a nested loop could use an index to look up a left row's match.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace feature_ext::join {

// With `by_equality`, an index for an inequality alone does not count: a key with no match would read it all.
bool can_look_up(const RelOptInfo *lateral, bool by_equality);

} // namespace feature_ext::join
