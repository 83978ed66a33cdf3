// The columns that tell entities apart, and the hashes of the block being loaded.
#pragma once

#include "window/group/equality.h"
#include "window/load/row_source.h"

namespace feature_ext::window {

class EntityKey {
public:
    struct Part {
        int column;
        Equality equality;
        uint64 hashes[RowBlock::capacity];
    };

    void add(int column, const Equality &equality) { parts_.push_back({column, equality, {}}); }
    std::span<const Part> parts() const { return parts_; }

    // Detoasts the block's keys into the current memory context, and hashes them.
    void hash(RowBlock &block);
    // Of the whole key, for the block that was hashed last.
    uint64 hash_of(int row) const { return hashes_[row]; }

    // Keeps the rows whose entities fall in shares `first` up to `end` of `count`, and their hashes.
    void keep_shares(RowBlock &block, uint32 first, uint32 end, uint32 count);

private:
    Vector<Part> parts_;
    uint64 hashes_[RowBlock::capacity];
};

} // namespace feature_ext::window
