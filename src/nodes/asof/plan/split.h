// Takes apart the lateral subquery of last_match.h: into a query that gives all the right side's rows at
// once, and the conditions by which LastJoin matches them.
#pragma once

#include "nodes/asof/node_spec.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace feature_ext::join {

struct SplitSubquery {
    // Returns null if the subquery is volatile, or if its rows or their order depend on the left row in any
    // other way than through its WHERE clause.
    static SplitSubquery *of(PlannerInfo *root, const RelOptInfo *lateral);

    NodeSpec spec;
    List *left_columns = NIL; // the expressions that the spec's left columns stand for
    Query *right_query = nullptr;
    List *outputs = NIL;        // the Vars of the lateral subquery that are the first columns of that query
    bool compares_keys = false; // it has an equality between the two sides
};

// The Vars of one relation in a planned expression.
List *columns_of(const void *expression, const RelOptInfo *relation);

} // namespace feature_ext::join
