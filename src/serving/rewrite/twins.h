// A twin is a second query over the first table that a join matches row for row:
//
//     (SELECT id, ... OVER w1 FROM t) AS a LAST JOIN (SELECT id, ... OVER w2 FROM t) AS b ON a.id = b.id
//
// A request's match there is the request itself, so a twin is answered like the main query.
#pragma once

#include "serving/analysis/spine.h"

namespace feature_ext::serving {

struct Twin {
    const Query *side; // the subquery that is joined
    Node **condition;  // of the join
    Spine spine;
};

// Where a twin's outermost level has windows, it gets a further one, as the main spine must have.
Vector<Twin> find_twins(const Spine &spine);

} // namespace feature_ext::serving
