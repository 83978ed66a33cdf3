// Answers some of a view's window calls from event indexes, where a request's entity is large.
//
// Those calls are computed before the request's plan runs, and become parameters of it. The plan then reads
// only the rows that its other calls need.
#pragma once

#include "serving/served_view.h"
#include "serving/summaries/index_summaries.h"

namespace feature_ext::serving {

class ViewSummaries {
public:
    // Its state is kept under the memory context that is current here.
    ViewSummaries(const ServedView &view, RequestMode mode);

    // Gives the numbers of the indexes that have computed their calls. If there are any, `parameters` is
    // replaced by a longer list.
    Bitmapset *compute(ParamListInfo &parameters);
    const Vector<CallReplacement> *replacements(const Bitmapset *indexes) const;

private:
    int parameters_;
    Vector<SummarizedCalls> calls_;
    Vector<IndexSummaries> indexes_;
};

} // namespace feature_ext::serving
