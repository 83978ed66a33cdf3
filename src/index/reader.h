// Reads the rows of an event index that a snapshot sees, in the index's order.
#pragma once

#include "index/rows/merger.h"
#include "index/rows/visible_rows.h"

namespace feature_ext::index {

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
