// Computes OpenMLDB's frames, which a window carries as a marker (marked_frame.h).
#pragma once

#include "nodes/window/evaluate/evaluator.h"
#include "nodes/window/evaluate/frames.h"
#include "nodes/window/marked_frame.h"

namespace feature_ext::window {

class MarkedFrames final : public Frames {
public:
    MarkedFrames(const OpenmldbFrame &clause, const RowWalker &walker);

    // Returns the options of a similar SQL frame, by which evaluators choose their method. That frame always
    // has an offset.
    static int options_like(const OpenmldbFrame &clause);

    const OpenmldbFrame &clause() const { return clause_; }
    void compute() override;
    void compute_at_ticks(Ticks ticks, kernels::Frame *frames) override;

private:
    OpenmldbFrame clause_;
    const RowWalker &walker_;
    const SortKey &time_;
    kernels::OpenmldbFrameFinder finder_;
    kernels::OpenmldbFrameFinder tick_finder_ = finder_;
};

// Makes the evaluator of lag, at or a session function in a window whose frame skips rows. The skipped rows
// form a gap before the current row, which the function must look past. It needs the frames of
// OpenmldbFrame::unbounded().
Evaluator *make_past_gap(const CallSite &site);

} // namespace feature_ext::window
