#include "index/entity/piece.h"

#include <ranges>

namespace feature_ext::index {

Piece::Piece(ChunkReader &chunks, size_t chunk, size_t begin, size_t end)
    : chunks_(&chunks), chunk_(chunk), begin_(begin), end_(end) {
    const ChunkSummary &summary = chunks.segment().chunks()[chunk];
    const bool fills_chunk = end - begin == summary.rows;
    least_time_ = fills_chunk ? summary.least_time : chunks.time_at(chunk, begin);
    greatest_time_ = fills_chunk ? summary.greatest_time : chunks.time_at(chunk, end - 1);
}

// The first row that is not before the position, or else the end.
size_t Piece::first_from(RowKey key) const {
    if (key <= RowKey{least_time_, 0})
        return begin_;
    if (key > RowKey{greatest_time_, last_address})
        return end_;
    const auto rows = std::views::iota(static_cast<uint32>(begin_), static_cast<uint32>(end_));
    const auto is_before = [&](size_t row) {
        const int64 time = chunks_->time_at(chunk_, row);
        if (time != key.time || key.address == 0 || key.address > last_address)
            return RowKey{time, 0} < key;
        return chunks_->address_at(chunk_, row) < key.address;
    };
    return begin_ + (std::ranges::partition_point(rows, is_before) - rows.begin());
}

PieceSlice Piece::within(const RowKeyRange &range) {
    if (!range.overlaps(least_time_, greatest_time_))
        return {this, begin_, begin_};
    return {this, first_from(range.first), first_from({range.last.time, range.last.address + 1})};
}

void Piece::check_visibility(const MergeInput &input) {
    if (std::exchange(knows_visibility_, true))
        return;
    Vector<uint16> hidden;
    if (input.valid != nullptr) {
        least_block_ = MaxBlockNumber;
        greatest_block_ = 0;
        for (size_t row = begin_; row < end_; ++row) {
            const RowAddress address = chunks_->address_at(chunk_, row);
            least_block_ = std::min(least_block_, block_of(address));
            greatest_block_ = std::max(greatest_block_, block_of(address));
            if (!input.valid->has(block_of(address), offset_of(address), input.number))
                hidden.push_back(static_cast<uint16>(row));
        }
    }
    if (hidden != hidden_) {
        hidden_ = hidden;
        summaries_.clear();
    }
}

void Piece::note_changes(std::span<const BlockNumber> blocks) {
    const auto next = std::ranges::lower_bound(blocks, least_block_);
    knows_visibility_ = knows_visibility_ && (next == blocks.end() || *next > greatest_block_);
}

std::span<const uint16> Piece::hidden_in(const PieceSlice &slice) const {
    Assert(knows_visibility_);
    return {std::lower_bound(hidden_.begin(), hidden_.end(), slice.begin),
            std::lower_bound(hidden_.begin(), hidden_.end(), slice.end)};
}

int64 Piece::count_visible(const PieceSlice &slice) const {
    return static_cast<int64>(slice.end - slice.begin - hidden_in(slice).size());
}

engine::Selection Piece::select_visible(const PieceSlice &slice, uint16 *room) const {
    std::span<const uint16> hidden = hidden_in(slice);
    if (hidden.empty())
        return engine::first_rows(static_cast<int64>(slice.end - slice.begin));
    size_t count = 0;
    for (size_t row = slice.begin; row < slice.end; ++row) {
        if (!hidden.empty() && hidden.front() == row)
            hidden = hidden.subspan(1);
        else
            room[count++] = static_cast<uint16>(row - slice.begin);
    }
    return {room, count};
}

void Piece::for_each_address(const PieceSlice &slice, FunctionRef<void(RowAddress)> visit) const {
    for (size_t row = slice.begin; row < slice.end; ++row) {
        if (count_visible({slice.piece, row, row + 1}) > 0)
            visit(chunks_->address_at(chunk_, row));
    }
}

void Piece::copy(const PieceSlice &slice, int column, const engine::ColumnArrays &to) const {
    std::array<Code, engine::block_rows> codes;
    Assert(slice.end - slice.begin <= codes.size());
    chunks_->column(chunk_, column)
        .copy(slice.begin, slice.end - slice.begin, to.values, to.nulls, codes.data());
}

const Summary *&Piece::summary(size_t number) {
    Assert(knows_visibility_);
    summaries_.resize(std::max(summaries_.size(), number + 1));
    return summaries_[number];
}

} // namespace feature_ext::index
