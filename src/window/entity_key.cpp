#include "window/entity_key.h"

#include "pg/expressions.h"

namespace feature_ext::window {
namespace {

template <typename HashOf>
std::span<const uint16> rows_in(Shares shares, int rows, uint16 *places, const HashOf &hash_of) {
    size_t kept = 0;
    for (int row = 0; row < rows; ++row) {
        const auto share = static_cast<uint32>((hash_of(row) >> 32) * shares.count >> 32);
        places[kept] = static_cast<uint16>(row);
        kept += static_cast<size_t>(share - shares.first < shares.end - shares.first);
    }
    return {places, kept};
}

} // namespace

void EntityKey::hash(RowBlock &block) {
    const int rows = block.rows;
    for (Part &part : parts_) {
        RowBlock::Values &column = block.columns[part.column];
        part.equality.detoast(column.values, column.nulls, rows);
        part.equality.hash(column.values, column.nulls, rows, part.hashes);
    }
}

void EntityKey::keep_shares(RowBlock &block, Shares shares) {
    uint16 places[RowBlock::capacity];
    const auto kept = rows_in(shares, block.rows, places, [this](int row) { return hash_of(row); });
    for (RowBlock::Values &column : block.columns)
        column.keep(kept);
    for (Part &part : parts_)
        keep_places(part.hashes, kept);
    block.rows = static_cast<int>(kept.size());
}

std::span<const uint16> ShareSieve::choose(const RowBlock::Values &column, int rows, uint16 *places) {
    reset_memory(scratch_);
    const MemoryScope scope(scratch_);
    Datum keys[RowBlock::capacity];
    uint64 hashes[RowBlock::capacity];
    std::copy_n(column.values, rows, keys);
    equality_.detoast(keys, column.nulls, rows);
    equality_.hash(keys, column.nulls, rows, hashes);
    return rows_in(shares_, rows, places,
                   [&hashes](int row) { return EntityKey::with_part(0, hashes[row]); });
}

} // namespace feature_ext::window
