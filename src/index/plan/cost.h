// What a scan of an event index costs.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <nodes/pathnodes.h>
#include <utils/relcache.h>
}

namespace feature_ext::index {

struct ScanEstimate {
    List *filter;
    List *skipping; // the clauses of the filter that let the scan skip rows
    int columns;    // how many the scan reads
    bool wants_ctids;
};

// Sets the costs of a path whose row count is set already.
void estimate_cost(PlannerInfo *root, Relation index, const ScanEstimate &scan, Path *path);

} // namespace feature_ext::index
