// Rows leave the node in one order. Calls that need another are evaluated first, for the whole batch, and
// their results become columns of it.
#pragma once

#include "nodes/window/evaluate/ordering.h"

namespace feature_ext::window {

// Evaluates the ordering's calls into columns of the batch. Returns false if the batch is in memory and the
// results do not fit beside it. `scratch` is reset as needed.
bool store_results(Ordering &ordering, Batch &batch, MemoryContext scratch);

} // namespace feature_ext::window
