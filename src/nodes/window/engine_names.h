// Lets the code of FeatureWindow use the engine's names without a prefix.
#pragma once

#include "engine/vector/batch_source.h"

namespace feature_ext::window {

using namespace engine;

} // namespace feature_ext::window
