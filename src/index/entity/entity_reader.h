// Reads the rows of one entity that a snapshot sees, by ranges of time, for a served request. A reader serves
// many snapshots in turn, and caches what it has read of the segments, which never change. "Summaries" in
// ../README.md describes the method.
#pragma once

#include "index/entity/piece.h"
#include "index/rows/visible_rows.h"

namespace feature_ext::index {

class EntityReader {
public:
    // The object keeps its data in the current memory context. `columns` are those that will be read.
    EntityReader(Relation index, const Bitmapset *columns);

    const Schema &schema() const { return schema_; }

    // Begins a read of one entity. The index must be open, and the snapshot taken. The current memory context
    // and the entity's values must last until close().
    void seek(const NullableDatum *entity);
    // Estimates the range's rows from the chunks that the entity fills alone. It reads no page.
    int64 estimate_rows(const RowKeyRange &range) const;
    // Finds out which rows are visible. Call it after seek(), and before any of the methods below.
    void open(Relation table, Snapshot snapshot);
    void close();

    int64 count(const RowKeyRange &range);
    // Returns the key of the range's row that has `later` rows after it, if there is one.
    std::optional<RowKey> find_from_end(const RowKeyRange &range, int64 later);
    // Returns ranges that hold the last `most` rows of a range of times, after leaving out the last
    // `skipped`. Ties count in the order of their ctids. Sets `splits_ties` if the result depends on that
    // order.
    Vector<RowKeyRange> last_rows(const RowKeyRange &range, int64 skipped, int64 most, bool &splits_ties);

    // Visits the range's rows as slices, in no particular order.
    void for_each_slice(const RowKeyRange &range, FunctionRef<void(const PieceSlice &)> visit);
    // Passes the slice's rows to `take` in batches, with a selection of the visible ones. Only `columns` are
    // filled.
    void read(const PieceSlice &slice, const Bitmapset *columns,
              FunctionRef<void(const Batch &, engine::Selection)> take);

private:
    struct KnownEntity {
        uint32 hash;
        Vector<NullableDatum> values;
        Vector<Piece> pieces;
    };

    struct KnownSegment {
        StoredSegment stored;
        MemoryContext memory;
        ChunkReader *chunks;
        Vector<KnownEntity> entities; // only entities that fill a chunk alone are cached
    };

    // A cut between a range's earlier and later rows. Rows are stored by address but must be cut by ctid.
    // After HOT updates the two orders can differ, though only among the rows of one block that have the same
    // time. `block` is the range of those rows.
    struct Cut {
        RowKeyRange block;
        Vector<RowKey> rows; // the rows of `block`, in the order of their ctids
        size_t first_later;
    };

    std::optional<Cut> cut_off(const RowKeyRange &range, int64 later, bool &splits_ties);
    void follow_segments();
    void note_changes(const ValidRows &valid);
    Vector<Piece> &pieces_in(KnownSegment &segment);
    Vector<Piece> &find_pieces(ChunkReader &chunks) const;

    MemoryContext memory_ = CurrentMemoryContext;
    Schema schema_;
    const Bitmapset *columns_;
    Vector<KnownSegment *> segments_; // as in the metapage
    ValidRows known_valid_{0};        // the rows that were valid when the cached pieces were checked
    engine::BatchBuffer batch_;

    // The state of the current read.
    const NullableDatum *entity_ = nullptr;
    uint32 hash_ = 0;
    Meta meta_;
    Relation table_ = nullptr;
    Snapshot snapshot_ = nullptr;
    VisibleRows *visible_ = nullptr;
    Vector<std::pair<Piece *, const MergeInput *>> pieces_;
};

} // namespace feature_ext::index
