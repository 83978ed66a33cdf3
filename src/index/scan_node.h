// EventIndexScan, the plan node that reads an event index. It is a BatchNode with one ScanPart, which is the
// range of entity hashes.
//
// Its scan tuple has the index's columns, then ctid and tableoid. Its custom_private has the index's OID and
// the size of the ScanPart.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <nodes/extensible.h>
}

namespace feature_ext::index {

inline constexpr const char *node_name = "EventIndexScan";

extern const CustomScanMethods scan_methods;

// A hint from a consumer that only looks for the greatest value of an output column, and has `seen` these
// values, none of them NULL. If the node is an EventIndexScan and the column is its time, the node may leave
// out rows with earlier times until it is restarted. Any other node ignores the hint.
void skip_before(PlanState *node, int column, std::span<const Datum> seen);

} // namespace feature_ext::index
