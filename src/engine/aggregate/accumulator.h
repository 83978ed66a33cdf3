// An accumulator holds the transition states of one aggregate call, one state for each group.
#pragma once

#include "engine/vector/batch_source.h"

extern "C" {
#include <nodes/execnodes.h>
}

namespace feature_ext::engine {

// An aggregate over columns of a batch.
struct AggregateCall {
    const Aggref *call;
    Vector<int> arguments;
    int filter; // the column of the FILTER's result, or -1
    // Whether the call is count(DISTINCT entity). The planner has removed DISTINCT from the Aggref.
    bool counts_entities;
};

// The rows that an accumulator is given.
struct GroupedRows {
    const Batch &batch;
    const Code *groups; // null if there is only group 0

    // Flags the rows that the call skips: those that its FILTER rejects, and those whose first argument is
    // NULL. The result may point into `buffer`.
    const bool *skipped_by(const AggregateCall &call, std::array<bool, block_rows> &buffer) const;
};

class Accumulator {
public:
    // Raises the number of groups to `groups`. The new ones have no rows yet.
    virtual void grow(size_t groups) = 0;
    // add() and partial_state() leave garbage in the current memory context.
    virtual void add(const GroupedRows &rows) = 0;
    // Returns what a Partial Aggregate would pass to Finalize Aggregate. The result may point into the state.
    virtual NullableDatum partial_state(Code group) = 0;
};

// Whether make_fold_accumulator() has a loop for the call.
bool has_fold_accumulator(const Aggref *call);
// Whether the aggregate's own support functions can make partial states, and those states are smaller than
// the rows that they stand for.
bool has_transition_accumulator(const Aggref *call);

// Returns null unless has_fold_accumulator(). An accumulator of either kind keeps its data in the current
// memory context.
Accumulator *make_fold_accumulator(const AggregateCall &call);
// The per-tuple memory of `states` must be the current context.
Accumulator *make_transition_accumulator(const AggregateCall &call, ExprContext *states,
                                         ExprContext *scratch);

} // namespace feature_ext::engine
