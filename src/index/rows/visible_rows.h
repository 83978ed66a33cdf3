// Finds the stored rows that a snapshot sees, and reads from the table the visible rows that no segment can
// give. "Invariants" in ../README.md says why the result is exact.
#pragma once

#include "index/rows/merger.h"

extern "C" {
#include <nodes/bitmapset.h>
#include <utils/snapshot.h>
}

namespace feature_ext::index {

class Sorter;
class TablePages;

struct WantedRows {
    // The columns to read. If the address is among them, it is the ctid, which takes a look at every block.
    const Bitmapset *columns;
    // If this is set, only that entity's rows are read from the table, and ties need not be in the order of
    // their ctids.
    const NullableDatum *entity;
    size_t bytes;
};

class VisibleRows {
public:
    // The constructor does all the reading of the table, and keeps its data in the current memory context. It
    // needs an MVCC snapshot that may use the index and stays registered, and a metapage that was read after
    // the snapshot was taken.
    VisibleRows(const Schema &schema, Relation table, Snapshot snapshot, const Meta &meta,
                std::span<const Segment *const> segments, const WantedRows &wanted);

    // The segments, and then the rows from the table.
    std::span<const MergeInput> inputs() const { return inputs_; }
    const ValidRows &valid() const { return *valid_; }
    void close();

private:
    void check_blocks(const Meta &meta, uint32 map_page, TablePages &pages);
    void check_block(BlockNumber block, int segment, TablePages &pages);

    const Schema &schema_;
    Relation table_;
    Snapshot snapshot_;
    size_t bytes_;
    bool wants_ctids_;
    bool orders_ties_;
    bool trusts_visibility_map_;
    Buffer visibility_page_ = InvalidBuffer;

    BlockNumber heap_blocks_ = 0;
    ValidRows *valid_ = nullptr;
    Vector<MergeInput> inputs_;
    Sorter *sorter_;
};

// About how many of the table's blocks VisibleRows will have to read.
BlockNumber estimate_blocks_read(Relation table, BlockNumber heap_blocks);

// Reads the rows of an event index that a snapshot sees, in the index's order.
class IndexReader {
public:
    // The constructor does all the reading of the table, and keeps its data in the current memory context. It
    // needs an MVCC snapshot that may use the index, and that stays registered.
    //
    // Rows of one entity and time always come in the order of their ctids. If the address is among the
    // `wanted` columns, it is the ctid, and finding that out takes a look at every block of the table.
    IndexReader(const Schema &schema, Relation table, Snapshot snapshot, const Bitmapset *wanted,
                size_t bytes);

    Merger &rows() const { return *merger_; }
    void close() { visible_->close(); }

private:
    VisibleRows *visible_;
    Merger *merger_;
};

} // namespace feature_ext::index
