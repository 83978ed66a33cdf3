// How an aggregate follows from a measure of its frame.
#pragma once

#include "serving/summaries/summarized_call.h"

namespace feature_ext::serving {

struct Reduction {
    enum class Ending { count, result, mean };

    // What to compute in the call's place. The measure's count is this parameter, and its result the next.
    Node *value_from(int first_parameter) const;

    const WindowFunc *call;
    index::MeasureDefinition measure; // its expressions read the first table as varno 1
    FrameMeasure result;              // its `measure` and `frame` are not set yet
    Ending ending;
};

// Reduces a window call of that level to a measure. The result is empty if summaries cannot answer it.
std::optional<Reduction> reduce(const FromChain &chain, int level, const WindowFunc *call);

} // namespace feature_ext::serving
