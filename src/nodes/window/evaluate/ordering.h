// An Ordering holds the window function calls that read rows in one order. They share a sort, their frames
// and their arguments.
#pragma once

#include "engine/sort/sorted_batch.h"
#include "nodes/window/engine_names.h"
#include "nodes/window/evaluate/evaluator.h"
#include "nodes/window/evaluate/marked_frames.h"
#include "nodes/window/evaluate/sql_frames.h"
#include "nodes/window/evaluate/timeline_frames.h"

namespace feature_ext::window {

class Ordering {
public:
    struct Call {
        int column; // of its result, in the scan tuple
        Evaluator *evaluator;
        Frames *frames;
    };

    // `types` are the scan tuple's. Ties are broken by the node's NodeSpec::position, and then by
    // `position_column`, unless it is negative.
    Ordering(const WindowClause *window, Types types, int position_column, ScanState *node);

    // Whether the window has this ordering's partition and order.
    bool serves(const WindowClause *window) const;
    void add_call(const WindowFunc *call, const WindowClause *window, int column);

    std::span<const Call> calls() const { return calls_; }
    const Arguments &arguments() const { return arguments_; }
    Types types() const { return types_; }
    size_t bytes_per_row() const;

    // Makes the sort carry a column that no call reads.
    void carry(int column);
    void evaluate_offsets(ExprContext *context);

    // Sorts the batch, in its own memory, and readies the calls for its first chunk.
    SortedBatch begin(Batch &batch);
    // Does the same as begin() for a batch that is known to be in order.
    void begin_sorted(const Batch &batch);
    // Moves to the next chunk and computes its frames. False at the end of the batch.
    bool next_chunk();
    const RowWalker &chunk() const { return walker_; }

private:
    Call call_with_sql_frame(const WindowFunc *call, const WindowClause *window, int column);
    Call call_with_marked_frame(const WindowFunc *call, const WindowClause *window, OpenmldbFrame clause,
                                int column);
    Call call_with_timeline_frame(const WindowFunc *call, const WindowClause *window, int column);
    Frames *sql_frames(const WindowClause *window, int options);

    const WindowClause *window_;
    Types types_;
    ScanState *node_;
    Vector<SortKey> keys_;
    RowWalker walker_;
    Arguments arguments_;
    Vector<Occurrences *> occurrences_;
    Vector<SqlFrames *> sql_frames_;
    Vector<MarkedFrames *> marked_frames_;
    Vector<TimelineFrames *> timeline_frames_;
    Vector<Frames *> frames_in_use_;
    Vector<Call> calls_;
    Vector<int> carried_;
};

} // namespace feature_ext::window
