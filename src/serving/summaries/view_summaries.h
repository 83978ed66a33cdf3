// Answers some of a view's window calls from event indexes, where a request's entity is large.
//
// Those calls are computed before the request's plan runs, and become parameters of it. The plan then reads
// only the rows that its other calls need.
#pragma once

#include "serving/served_view.h"
#include "serving/summaries/summarized_call.h"

extern "C" {
#include <nodes/params.h>
}

namespace feature_ext::serving {

// Computes the calls that one event index answers, for one request after another.
class IndexSummaries {
public:
    // Its state is kept under the memory context that is current here.
    explicit IndexSummaries(const SummarizedCalls &calls) : calls_(&calls) {}

    // Sets the parameters that the replacements read, in the current memory context. Gives false if the
    // request's plan should compute the calls itself: the entity is small, or keys that order ties matter.
    bool compute(ParamListInfo parameters);

private:
    class State;

    MemoryContext memory_ = CurrentMemoryContext;
    const SummarizedCalls *calls_;
    State *state_ = nullptr; // null during a request, since an error may leave it in any condition
};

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
