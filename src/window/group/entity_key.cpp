#include "window/group/entity_key.h"

namespace feature_ext::window {

void EntityKey::hash(RowBlock &block) {
    const int rows = block.rows;
    for (Part &part : parts_) {
        RowBlock::Values &column = block.columns[part.column];
        part.equality.detoast(column.values, column.nulls, rows);
        part.equality.hash(column.values, column.nulls, rows, part.hashes);
    }
}

void EntityKey::keep_shares(RowBlock &block, uint32 first, uint32 end, uint32 count) {
    uint16 kept[RowBlock::capacity];
    int rows = 0;
    for (int row = 0; row < block.rows; ++row) {
        const auto share = static_cast<uint32>((hash_of(row) >> 32) * count >> 32);
        kept[rows] = static_cast<uint16>(row);
        rows += static_cast<int>(share - first < end - first);
    }

    const auto compact = [&](auto *items) {
        for (int row = 0; row < rows; ++row)
            items[row] = items[kept[row]];
    };
    for (RowBlock::Values &column : block.columns) {
        compact(column.values);
        compact(column.nulls);
    }
    for (Part &part : parts_)
        compact(part.hashes);
    block.rows = rows;
}

} // namespace feature_ext::window
