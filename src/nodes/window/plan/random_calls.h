// Finds calls of random() and randn(). PostgreSQL keeps them out of parallel workers only so that setseed()
// governs them. FeatureWindow allows them in workers, and launches no workers in a session that has set a
// seed.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace feature_ext::window {

bool has_random_calls(const void *expression);

// Whether any level of the statement calls a volatile function, which may use random numbers. Even in an
// outer query, the number that a row gets would depend on the order in which the workers' rows arrive.
bool statement_may_call_random(const PlannerInfo *root);

// Returns a copy with constants in place of the random calls, so that the rest can be tested for parallel
// safety.
Node *without_random_calls(const void *expression);

} // namespace feature_ext::window
