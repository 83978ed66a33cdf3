// Ties FeatureWindow into the server.
#pragma once

namespace feature_ext::window {

// While this is set, the planner uses FeatureWindow wherever it can, so that ties keep their order.
inline bool ignores_cost = false;

void install_hooks();

} // namespace feature_ext::window
