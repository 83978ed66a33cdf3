// Keeps the events of a journey in their stored order.
#pragma once

namespace feature_ext::journeys {

void install_hooks();

} // namespace feature_ext::journeys
