// Feeds entities to a ReportEvaluator, and makes rows of its results.
#pragma once

#include "engine/partition/entity_source.h"
#include "nodes/window/evaluate/batch_function.h"
#include "nodes/window/evaluate/ordering.h"

namespace feature_ext::window {

class Summarizer {
public:
    // The ordering's only call must be that of a ReportEvaluator.
    explicit Summarizer(Ordering &ordering);

    // Returns a batch of one row, or null if the source has no more entities.
    const Batch *next(EntitySource &entities);

private:
    Ordering &ordering_;
    ReportEvaluator &summary_;
    BatchBuffer output_;
    MemoryContext result_memory_ = new_context(CurrentMemoryContext, "FeatureWindow summary");
};

} // namespace feature_ext::window
