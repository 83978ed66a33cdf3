// Scans of event indexes as the input of BatchAggregate.
#pragma once

#include "nodes/aggregate/inputs.h"
#include "nodes/aggregate/steps.h"

namespace feature_ext::aggregate {

// Adds scans of event indexes, if the relation has one with all the columns that the grouping reads.
void add_indexed_inputs(PlannerInfo *root, RelOptInfo *relation, const AggregationSteps &steps,
                        Vector<InputPath> &inputs);

} // namespace feature_ext::aggregate
