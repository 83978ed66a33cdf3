// Finds self-joins that match a second window query over the first table row for row:
//
//     (SELECT id, ... OVER w1 FROM t) AS a LAST JOIN (SELECT id, ... OVER w2 FROM t) AS b ON a.id = b.id
//
// A request's match there is the request itself, so the joined query is rewritten like the main one.
#pragma once

#include "serving/analysis/from_chain.h"

namespace feature_ext::serving {

struct SelfJoin {
    const Query *subquery; // the subquery that is joined
    Node **condition;      // of the join
    FromChain chain;
};

// Finds the self-joins of a chain. If a joined query has windows in its outermost level, this wraps it in a
// further level, as rewrite_for_request requires.
Vector<SelfJoin> find_self_joins(const FromChain &chain);

} // namespace feature_ext::serving
