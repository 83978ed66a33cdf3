// The node's input: the rows of its child plan.
#pragma once

#include "window/load/row_source.h"

extern "C" {
#include <nodes/execnodes.h>
}

namespace feature_ext::window {

class HeapReader;

class Input final : public RowSource {
public:
    // With `numbered`, one more column counts the rows.
    Input(PlanState *child, bool numbered);

    void start();
    bool read(RowBlock &block) override;
    void close();
    bool reads_pages() const { return heap_ != nullptr; }

private:
    void read_child(RowBlock &block);

    PlanState *child_;
    HeapReader *heap_;
    Vector<ValueType> types_;
    ValueArena arena_{CurrentMemoryContext};
    bool numbered_;
    bool started_ = false;
    bool exhausted_ = false;
    int64 position_ = 0;
};

} // namespace feature_ext::window
