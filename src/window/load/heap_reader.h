// Does the work of a child SeqScan a page at a time. PostgreSQL's own heap scan still reads each page,
// decides which rows are visible and takes the serializable locks.
#pragma once

#include "window/load/block_reader.h"
#include "window/load/page_rows.h"

extern "C" {
#include <access/heapam.h>
#include <nodes/execnodes.h>
}

namespace feature_ext::window {

class HeapReader final : public BlockReader {
public:
    // Null unless it is a plain scan of a plain heap table.
    static HeapReader *replacing(SeqScanState *scan);
    HeapReader(SeqScanState *child, const Bitmapset *attributes);

    void start() override {}
    bool read(RowBlock &block, ValueArena &arena) override;
    bool sift(Sieve *sieve, int column) override;
    void close() override;

private:
    // The columns of a block. They and attributes are counted from 0.
    struct Plain {
        int column;
        const RowBlock::Values *source;
    };

    struct Computed {
        int column;
        ExprState *expression;
        ValueType type;
    };

    struct Ctids {
        std::array<ItemPointerData, RowBlock::capacity> pointers;
        RowBlock::Values column;
    };

    const RowBlock::Values *source_of(AttrNumber attribute);
    bool load_page();
    void take_rows(RowBlock &block, ValueArena &arena);
    void compute_rows(RowBlock &block, ValueArena &arena, uint16 *taken);

    SeqScanState *child_;
    Relation table_;
    HeapScanDesc scan_ = nullptr;
    PageRows page_;
    Ctids *ctids_ = nullptr; // if they are needed
    Vector<Plain> plain_;
    Vector<Computed> computed_;
    Vector<int> expression_attributes_;
    ExprState *filter_;
    ExprContext *context_;
    bool computes_;
    int page_rows_ = 0;
    int next_row_ = 0;
};

} // namespace feature_ext::window
