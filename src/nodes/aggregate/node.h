// BatchAggregate, a CustomScan that does the work of a Partial Aggregate on batches. "Grouped aggregates" in
// engine/README.md describes how it works.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <nodes/extensible.h>
}

namespace feature_ext::aggregate {

inline constexpr const char *node_name = "BatchAggregate";

extern const CustomScanMethods scan_methods;

} // namespace feature_ext::aggregate
