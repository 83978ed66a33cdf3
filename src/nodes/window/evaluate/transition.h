// An aggregate's state, advanced by its own SQL functions under the same rules as in WindowAgg.
#pragma once

#include "pg/aggregate_calls.h"
#include "pg/values.h"

extern "C" {
#include <nodes/execnodes.h>
}

namespace feature_ext::window {

class Transition {
public:
    // `may_remove`: whether to use the moving-aggregate functions if there are any.
    Transition(const WindowFunc *call, bool may_remove, const CurrentRow *row);

    // Where the next add() or remove() finds the row's arguments.
    NullableDatum *arguments() const { return &step_->args[1]; }
    bool can_remove() const { return inverse_ != nullptr; }

    // add(), remove() and finish() leave garbage in the current memory context.
    void add();
    // Removes the oldest row, or any row if the aggregate ignores their order. If this returns false, the
    // state must be restarted.
    bool remove();
    // The result may point into the state.
    NullableDatum finish();

    void restart();

private:
    bool skips_row() const;
    NullableDatum invoke(FmgrInfo *function);
    void keep(NullableDatum state);

    int argument_count_;
    FmgrInfo *forward_;
    FmgrInfo *inverse_ = nullptr;
    FunctionCallInfo step_;
    FunctionCallInfo final_ = nullptr;
    ValueType state_type_{};
    NullableDatum initial_ = null_datum;

    MemoryContext memory_ = new_context(CurrentMemoryContext, "FeatureWindow aggregate");
    NullableDatum state_ = null_datum;
    int64 rows_ = 0;
};

} // namespace feature_ext::window
