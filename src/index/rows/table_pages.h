// Reads blocks of the table, and computes the index's columns for their rows.
#pragma once

#include "index/rows/sorter.h"

extern "C" {
#include <nodes/execnodes.h>
#include <storage/bufmgr.h>
}

namespace feature_ext::index {

class TablePages {
public:
    // What a snapshot sees of a block.
    struct BlockVisibility {
        OffsetSet roots;        // the root offsets of the visible rows' HOT chains
        bool is_whole = true;   // every line pointer in use leads to a visible row
        bool has_moved = false; // a visible row is not where its root is, after a HOT update
        bool has_old = false;   // a visible row has been deleted or updated since, or is being
    };

    // Columns that are not `wanted` come out as NULL. `strategy` may be null.
    TablePages(const Schema &schema, Relation table, const Bitmapset *wanted, BufferAccessStrategy strategy);

    // A quick test that all of the block's rows are visible, and that none has moved. It loads none of them.
    bool is_plainly_visible(BlockNumber block, Snapshot snapshot);
    // Loads the rows that the snapshot sees.
    const BlockVisibility &load_visible(BlockNumber block, Snapshot snapshot);
    // Loads the rows that are committed and not deleted. Returns false if a transaction that is in progress
    // or prepared has inserted or deleted any row of the block.
    bool load_live(BlockNumber block);

    // Adds the loaded rows that satisfy the index's predicate. With `as_roots`, a row's address is that of
    // its HOT chain's root, as in any index. Otherwise it is the row's ctid.
    void add_to(Sorter &sorter, bool as_roots);
    void close();

private:
    void lock(BlockNumber block);
    void check_age(Snapshot snapshot) const;
    template <typename Test>
    void load(BlockNumber block, const Test &is_wanted);
    HeapTupleData tuple_at(OffsetNumber offset) const;

    Relation table_;
    BufferAccessStrategy strategy_;
    EState *executor_;
    TupleTableSlot *slot_;
    ExprState *predicate_;
    Vector<ExprState *> columns_; // null if not wanted

    Buffer buffer_ = InvalidBuffer; // pinned, which keeps the loaded rows in place
    BlockNumber block_ = InvalidBlockNumber;
    Vector<OffsetNumber> loaded_;
    std::array<OffsetNumber, MaxHeapTuplesPerPage> roots_{}; // by offset, less 1
    BlockVisibility view_;
};

} // namespace feature_ext::index
