// Computes the calls that one event index answers, for one request after another.
#pragma once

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

} // namespace feature_ext::serving
