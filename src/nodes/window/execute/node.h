// FeatureWindow as a plan node. ../README.md describes how it works.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <nodes/extensible.h>
}

namespace feature_ext::window {

inline constexpr const char *node_name = "FeatureWindow";

extern const CustomScanMethods scan_methods;

} // namespace feature_ext::window
