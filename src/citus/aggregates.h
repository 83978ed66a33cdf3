// Makes the shards compute partial states of the extension's aggregates. Citus cannot send an internal state,
// and would otherwise pull all rows to the coordinator.
#pragma once

#include "citus/placement.h"

namespace feature_ext::citus {

// If the level's groups may span shards, this replaces each aggregate that has a portable state by the two
// steps of functions/aggregates/partial_states.h.
void split_aggregates(const QueryLevel &level);

} // namespace feature_ext::citus
