// Divides a query's grouping into three steps: the child computes keys and arguments, BatchAggregate makes
// partial states of them, and PostgreSQL's Finalize Aggregate does the rest.
#pragma once

#include "index/plan/paths.h"
#include "nodes/aggregate/node_spec.h"

#include <optional>

namespace feature_ext::aggregate {

struct AggregationSteps {
    // Returns nothing if BatchAggregate cannot compute the `output` and the `having` condition of the query's
    // groups.
    static std::optional<AggregationSteps> of(PlannerInfo *root, const PathTarget *output, Node *having);

    // Returns the expressions and equality operators of some of the clauses in `spec`.
    index::GroupingKeys keys_of(const List *clauses) const;

    NodeSpec spec;
    PathTarget *input;
    PathTarget *partial;
    // In `final` and `having`, count(DISTINCT x) has become count(x), since Finalize only has to add up the
    // counts.
    PathTarget *final;
    List *having;
};

} // namespace feature_ext::aggregate
