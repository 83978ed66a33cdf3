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
    uint64 hash_of(int row) const {
        // Mixed again, so that the entities of one share or file do not crowd one end of a dictionary.
        uint64 hash = 0;
        for (const Part &part : parts_)
            hash = kernels::multiply_and_fold(hash ^ part.hashes[row]);
        return hash;
    }

    // Keeps the rows whose entities fall in shares `first` up to `end` of `count`, and their hashes.
    void keep_shares(RowBlock &block, uint32 first, uint32 end, uint32 count);

private:
    Vector<Part> parts_;
};

} // namespace feature_ext::window
