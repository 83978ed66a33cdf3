// Computes the frames of ROWS SINCE and ROWS SLIDING (timeline/frame_clause.h).
#pragma once

#include "nodes/window/evaluate/frames.h"
#include "nodes/window/timeline/frame_clause.h"

namespace feature_ext::window {

class TimelineFrames : public Frames {
public:
    static TimelineFrames *make_for(const WindowClause *window, const RowWalker &walker);

    // Returns the options of a similar SQL frame, by which evaluators choose their method.
    int options_like() const;
    // Whether the window has these frames. It must be known to have the same order.
    bool serves(const WindowClause *window) const;
    int key_column() const { return key_column_; }

protected:
    TimelineFrames(const TimelineFrame &clause, int key_column) : clause_(clause), key_column_(key_column) {}

    Column keys_in(const Batch &batch) const { return batch.columns[key_column_]; }

    // If the frame spans only one period or run, as with ROWS SINCE, evaluators see that as a partition.
    // Their frame then only grows, which is cheaper to evaluate.
    void set_frame(kernels::Frame &frame, int64 begin, int64 end, const kernels::Span &partition) const {
        frame.row = end - 1;
        frame.partition.begin = clause_.windows == 1 ? begin : partition.begin;
        frame.partition.end = partition.end;
        frame.rows = {begin, end};
    }

private:
    TimelineFrame clause_;
    int key_column_; // the time, or the condition
};

} // namespace feature_ext::window
