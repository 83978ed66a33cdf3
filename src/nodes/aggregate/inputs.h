// Finds the paths whose rows BatchAggregate may take: those of the extension's other nodes, of event indexes
// and of data views. A query that uses none of these is left alone.
#pragma once

#include "nodes/aggregate/steps.h"
#include "pg/memory.h"
#include "pg/nodes.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace feature_ext::aggregate {

struct InputPath {
    Path *path;
    int workers;          // 0 for a serial plan
    bool must_be_divided; // true if the plan has workers, but `path` is not partial
    // The rows and the cost of one process.
    double rows;
    Cost cost;
    bool is_indexed = false;
    // Two guarantees that an event index or a FeatureWindow may give: rows with equal distinct keys follow
    // each other, and no group has rows in two processes.
    bool has_distinct_keys_together = false;
    bool has_whole_groups = false;
};

// How many workers may divide a scan of the relation.
int workers_for(const RelOptInfo *relation);

// Finds the inputs other than event indexes.
Vector<InputPath> find_inputs(PlannerInfo *root, const RelOptInfo *relation);

// Adds scans of event indexes, if the relation has one with all the columns that the grouping reads.
void add_indexed_inputs(PlannerInfo *root, RelOptInfo *relation, const AggregationSteps &steps,
                        Vector<InputPath> &inputs);

} // namespace feature_ext::aggregate
