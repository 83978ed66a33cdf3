// Does the work of a child SeqScan a page at a time, which is several times faster than a row at a time.
//
// The child stays in the plan, so privileges are checked and EXPLAIN shows it. PostgreSQL's own heap scan
// still reads each page, decides which rows are visible and takes the serializable locks.
#pragma once

#include "window/load/row_source.h"

extern "C" {
#include <access/heapam.h>
#include <nodes/execnodes.h>
}

namespace feature_ext::window {

class HeapReader {
public:
    // Null unless the child is a plain scan of a plain heap table.
    static HeapReader *replacing(PlanState *child);
    HeapReader(SeqScanState *child, const Bitmapset *attributes);

    // As RowSource::read. Computed values go into the arena.
    bool read(RowBlock &block, ValueArena &arena);
    void close();

private:
    struct Attribute {
        int16 length;
        uint8 alignment;
        bool by_value;
        RowBlock::Values *target; // null if the attribute is not needed
    };

    struct Output {
        ValueType type;
        int attribute;         // from 0
        ExprState *expression; // or null, for a plain attribute
    };

    bool load_page();
    void deform(HeapTupleHeader tuple, int row);
    void copy_page(RowBlock &block);
    void compute_rows(RowBlock &block, ValueArena &arena);

    SeqScanState *child_;
    Relation table_;
    HeapScanDesc scan_ = nullptr;
    Vector<Attribute> attributes_;
    Vector<Output> outputs_;
    Vector<int> expression_attributes_;
    ExprState *filter_;
    ExprContext *context_;
    bool computes_;
    int page_rows_ = 0;
    int next_row_ = 0;
};

} // namespace feature_ext::window
