// FeatureWindow's lines in EXPLAIN.
#pragma once

#include "pg/explain.h"
#include "window/execute/pipeline.h"

namespace feature_ext::window {

void explain_node(CustomScanState *node, const Pipeline &pipeline, List *ancestors, ExplainState *output);

} // namespace feature_ext::window
