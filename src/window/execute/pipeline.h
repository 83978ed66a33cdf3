// One scan of FeatureWindow: load and group the input, then evaluate and emit batch after batch.
#pragma once

#include "window/emit/emitter.h"
#include "window/group/grouper.h"
#include "window/load/input.h"
#include "window/node_spec.h"
#include "window/ticks/tick_stream.h"

namespace feature_ext::window {

class Pipeline {
public:
    Pipeline(const NodeSpec &spec, ScanState *node, PlanState *child);

    // Reads the whole input, for the entities of these shares.
    void load(Shares shares);
    // Null once those entities are done.
    TupleTableSlot *next() {
        TupleTableSlot *row = emitter_->next();
        return row != nullptr ? row : first_of_next_batch();
    }
    // Gives back all memory and files.
    void reset();

    const Events *events() const { return events_; }
    bool reads_pages() const { return input_.reads_pages(); }
    size_t orders() const { return stored_.size() + 1; }
    Grouper::Statistics statistics() const { return grouper_->statistics(); }

private:
    Chunks *make_orderings(const NodeSpec &spec);
    Grouper::Layout layout(const NodeSpec &spec, const Chunks &emitted);
    TupleTableSlot *first_of_next_batch();

    ScanState *node_;
    double expected_rows_;
    Input input_;
    Vector<ValueType> types_;  // of the scan tuple
    Events *events_ = nullptr; // with EMIT
    TickStream *ticks_ = nullptr;
    Vector<Ordering *> orderings_; // all that work on the batches
    Vector<Ordering *> stored_;    // those that the rows are not emitted by
    Emitter *emitter_;
    Grouper *grouper_;
    MemoryContext offsets_ = new_small_context(CurrentMemoryContext, "FeatureWindow offsets");
};

} // namespace feature_ext::window
