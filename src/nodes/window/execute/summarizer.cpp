#include "nodes/window/execute/summarizer.h"

namespace feature_ext::window {

Summarizer::Summarizer(Ordering &ordering)
    : ordering_(ordering), summary_(*static_cast<ReportEvaluator *>(ordering.calls().front().evaluator)),
      output_(ordering.types().size()) {
    Assert(ordering.calls().size() == 1);
    for (int column = 0; column < std::ssize(ordering.types()); ++column)
        output_.write(column).set(0, null_datum);
    output_.batch.rows = 1;
}

const Batch *Summarizer::next(EntitySource &entities) {
    MemoryContextReset(result_memory_);
    bool is_empty = true;
    while (Batch *batch = entities.next()) {
        is_empty = false;
        ordering_.begin(*batch);
        if (summary_.is_full())
            break;
    }
    if (is_empty)
        return nullptr;
    const MemoryScope scope(result_memory_);
    output_.write(ordering_.calls().front().column).set(0, summary_.take_result());
    return &output_.batch;
}

} // namespace feature_ext::window
