// An Evaluator computes one window function call over sorted batches.
#pragma once

#include "kernels/frame.h"
#include "nodes/window/evaluate/argument.h"

namespace feature_ext::window {

class Occurrences;

// What an evaluator is built from.
struct CallSite {
    const WindowFunc *call;
    int frame_options; // those of the window, as the query has it
    Arguments &arguments;
    Vector<Occurrences *> &occurrences; // shared by the calls of one order

    Expr *argument(int number) const { return static_cast<Expr *>(list_nth(call->args, number)); }
};

class Evaluator {
public:
    // The frame that the evaluator reads, which need not be the one in the query.
    int frame_options() const { return frame_options_; }
    // Whether the evaluator must see every row, even those that a filter rejects. Its result must then be by
    // value.
    bool needs_every_row() const { return needs_every_row_; }

    // Call this for each sorted batch, before evaluate().
    virtual void begin(const Batch &batch) = 0;

    // Sets values[at] and nulls[at] from frames[at], for each row `at` in `wanted`. Rows only move forwards.
    // If the result is by reference, only one row may be wanted, and the result lasts until the next call or
    // until the current memory context is reset.
    virtual void evaluate(const kernels::Frame *frames, Selection wanted, Datum *values, bool *nulls) = 0;

protected:
    explicit Evaluator(int frame_options, bool needs_every_row = false)
        : frame_options_(frame_options), needs_every_row_(needs_every_row) {}

private:
    int frame_options_;
    bool needs_every_row_;
};

// Whether the frame never loses a row.
inline bool only_grows(int frame_options) {
    return (frame_options & (FRAMEOPTION_START_UNBOUNDED_PRECEDING | FRAMEOPTION_EXCLUSION)) ==
           FRAMEOPTION_START_UNBOUNDED_PRECEDING;
}

// Whether the frame is ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW.
inline bool is_running(int frame_options) {
    constexpr int ends_at_row = FRAMEOPTION_ROWS | FRAMEOPTION_END_CURRENT_ROW;
    return only_grows(frame_options) && (frame_options & ends_at_row) == ends_at_row;
}

// An aggregate reads every row's arguments if every row is in its own frame.
inline ReadMode read_mode_for(int frame_options) {
    constexpr int leaves_out_own_row = FRAMEOPTION_START_OFFSET_FOLLOWING | FRAMEOPTION_END_OFFSET_PRECEDING |
                                       FRAMEOPTION_EXCLUDE_CURRENT_ROW | FRAMEOPTION_EXCLUDE_GROUP;
    return (frame_options & leaves_out_own_row) != 0 ? ReadMode::on_demand : ReadMode::all_rows;
}

// Returns the C function of an aggregate's transition function, by which the extension's aggregates are
// recognised.
PGFunction transition_function_of(const WindowFunc *aggregate);

bool is_builtin_window_function(Oid function);
// Any aggregate has an evaluator. Other functions have one if they are PostgreSQL's or ours.
bool can_evaluate(const WindowFunc *call);
Evaluator *make_evaluator(const CallSite &site);

// make_evaluator() chooses among these. All but the last return null for a call that they do not handle.
Evaluator *make_builtin_evaluator(const CallSite &site);
Evaluator *make_extension_evaluator(const CallSite &site);
Evaluator *make_fold_evaluator(const CallSite &site);
Evaluator *make_conditional_evaluator(const CallSite &site);
Evaluator *make_distinct_evaluator(const CallSite &site);
Evaluator *make_non_null_evaluator(const CallSite &site);
Evaluator *make_transition_evaluator(const CallSite &site);

} // namespace feature_ext::window
