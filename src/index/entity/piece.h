// A piece is the rows of one entity in one chunk. It caches which of them are visible, and their summaries.
#pragma once

#include "index/entity/chunk_reader.h"
#include "index/rows/cursor.h"
#include "pg/function_ref.h"

namespace feature_ext::index {

inline constexpr RowAddress last_address = (RowAddress{1} << 48) - 1;

// What orders a row among those of its entity.
struct RowKey {
    int64 time;
    RowAddress address;

    auto operator<=>(const RowKey &) const = default;
};

// A range of an entity's rows, which includes both ends.
struct RowKeyRange {
    static RowKeyRange of_times(int64 least, int64 greatest) {
        return {{least, 0}, {greatest, last_address}};
    }

    bool overlaps(int64 least_time, int64 greatest_time) const {
        return first <= last && first.time <= greatest_time && least_time <= last.time;
    }

    RowKey first;
    RowKey last;
};

class Piece;
struct Summary;

// Some rows of a piece, visible or not, as numbered in the chunk.
struct PieceSlice {
    Piece *piece;
    size_t begin;
    size_t end;
};

class Piece {
public:
    // The object keeps its data in the current memory context.
    Piece(ChunkReader &chunks, size_t chunk, size_t begin, size_t end);

    PieceSlice within(const RowKeyRange &range);
    bool is_whole(const PieceSlice &slice) const { return slice.begin == begin_ && slice.end == end_; }

    // Finds out which rows are visible, unless that is known already. Call it before count_visible() and the
    // methods after that.
    void check_visibility(const MergeInput &input);
    // Takes the blocks of the table whose visible rows have changed, in ascending order. If the piece may
    // have rows in any, its visibility must be checked again.
    void note_changes(std::span<const BlockNumber> blocks);

    int64 count_visible(const PieceSlice &slice) const;
    // Selects the visible rows, numbered from the slice's beginning. `room` needs an element for each of its
    // rows.
    engine::Selection select_visible(const PieceSlice &slice, uint16 *room) const;
    // Visits the address of each visible row.
    void for_each_address(const PieceSlice &slice, FunctionRef<void(RowAddress)> visit) const;
    void copy(const PieceSlice &slice, int column, const engine::ColumnArrays &to) const;

    // The cache entry for a measure's summary of all visible rows. Allocate the summary in memory(). The
    // entry becomes null again when the visible rows change.
    const Summary *&summary(size_t number);
    MemoryContext memory() const { return memory_; }

private:
    size_t first_from(RowKey key) const;
    std::span<const uint16> hidden_in(const PieceSlice &slice) const;

    MemoryContext memory_ = CurrentMemoryContext;
    ChunkReader *chunks_;
    size_t chunk_;
    size_t begin_;
    size_t end_;
    int64 least_time_;
    int64 greatest_time_;

    bool knows_visibility_ = false;
    // All rows of the piece lie in this range of the table's blocks.
    BlockNumber least_block_ = 0;
    BlockNumber greatest_block_ = MaxBlockNumber;
    Vector<uint16> hidden_; // the rows that are not visible, ascending
    Vector<const Summary *> summaries_;
};

} // namespace feature_ext::index
