// Lets the shards do their part of our aggregates. For one with an internal state, Citus would send all rows
// to the coordinator.
#pragma once

#include "citus/placement.h"

namespace feature_ext::citus {

// If the level's groups may span shards, this puts the two steps of functions/aggregates/partial_states.h in
// the place of each aggregate that has them.
void split_aggregates(const QueryLevel &level);

} // namespace feature_ext::citus
