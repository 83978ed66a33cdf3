// A node's input: the rows of a child plan.
#pragma once

#include "window/load/block_reader.h"

extern "C" {
#include <nodes/execnodes.h>
}

namespace feature_ext::window {

class Input final : public RowSource {
public:
    // With `numbered`, one more column counts the rows.
    Input(PlanState *child, bool numbered);

    void start();
    bool read(RowBlock &block) override;
    bool sift(Sieve *sieve, int column) override;
    void close();
    Types types() const { return types_; }
    bool reads_blocks() const { return reader_ != nullptr; }
    bool reads_pages() const { return reads_blocks() && IsA(child_, SeqScanState); }

private:
    void read_child(RowBlock &block);

    PlanState *child_;
    BlockReader *reader_; // or null, if the child is run a row at a time
    Vector<ValueType> types_;
    ValueArena arena_{CurrentMemoryContext};
    bool numbered_;
    bool started_ = false;
    bool exhausted_ = false;
    int64 position_ = 0;
};

} // namespace feature_ext::window
