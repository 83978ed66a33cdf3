// Doing the work of a plan node a block at a time, which is several times faster than a row at a time. The
// node stays in the plan, so privileges are checked and EXPLAIN shows it.
#pragma once

#include "window/load/row_source.h"

extern "C" {
#include <nodes/execnodes.h>
}

namespace feature_ext::window {

class BlockReader {
public:
    // Null unless the node scans a heap table or is a BlockNode, or appends or renames the rows of such
    // nodes.
    static BlockReader *replacing(PlanState *node);

    // Comes before the first read, and after each rescan of the node.
    virtual void start() = 0;
    // As RowSource::read, into an empty block. Computed values go into the arena.
    virtual bool read(RowBlock &block, ValueArena &arena) = 0;
    // As RowSource::sift.
    virtual bool sift(Sieve *sieve, int column) = 0;
    virtual void close() = 0;
};

// The state of a CustomScan that makes its scan tuples a block at a time. Its ExecCustomScan is next_row().
struct BlockNode {
    static TupleTableSlot *next_row(CustomScanState *node);

    void read_from(RowSource *scan_tuples);
    void discard_block() { block->rows = rows_taken = 0; }

    CustomScanState base;
    RowSource *source;
    RowBlock *block;
    int rows_taken;
};

// The column that an expression passes on unchanged, or null.
const Var *as_column(const Expr *expression);

const RowBlock::Values *repeated(NullableDatum value);

} // namespace feature_ext::window
