// The columns that tell entities apart, and the hashes of the block being loaded.
#pragma once

#include "window/equality.h"
#include "window/load/row_source.h"

namespace feature_ext::window {

// Which entities a process takes: those whose hashes fall in shares `first` up to `end` of `count`.
struct Shares {
    uint32 first = 0;
    uint32 end = 1;
    uint32 count = 1;

    bool are_all() const { return end - first == count; }
};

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
        uint64 hash = 0;
        for (const Part &part : parts_)
            hash = with_part(hash, part.hashes[row]);
        return hash;
    }
    // Mixes again, so that the entities of one share or file do not crowd one end of a dictionary.
    static uint64 with_part(uint64 hash, uint64 part) { return kernels::multiply_and_fold(hash ^ part); }

    // Keeps the rows of these shares, and their hashes.
    void keep_shares(RowBlock &block, Shares shares);

private:
    Vector<Part> parts_;
};

// Chooses the same rows as keep_shares, for a key of one column.
class ShareSieve final : public Sieve {
public:
    explicit ShareSieve(const Equality &equality) : equality_(equality) {}

    void take(Shares shares) { shares_ = shares; }
    std::span<const uint16> choose(const RowBlock::Values &column, int rows, uint16 *places) override;

private:
    Equality equality_;
    Shares shares_;
    MemoryContext scratch_ = new_small_context(CurrentMemoryContext, "FeatureWindow sieve");
};

} // namespace feature_ext::window
