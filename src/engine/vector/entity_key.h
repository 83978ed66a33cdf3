// The columns that tell entities apart, and their hashes for one batch.
#pragma once

#include "engine/vector/batch_source.h"

namespace feature_ext::engine {

class EntityKey {
public:
    struct Part {
        int column;
        Equality equality;
        // These describe the batch that was hashed last. The values are detoasted.
        Datum *values = make_array<Datum>(CurrentMemoryContext, block_rows);
        const bool *nulls = nullptr;
        uint64 *hashes = make_array<uint64>(CurrentMemoryContext, block_rows);
    };

    void add(int column, const Equality &equality) { parts_.push_back({column, equality}); }
    std::span<const Part> parts() const { return parts_; }

    // Detoasts the keys of a batch of at most block_rows into the current memory context, and hashes them.
    void hash(const Batch &batch);

    // The hash of the whole key. It is mixed again, so that the entities of one partition do not crowd one
    // end of a dictionary.
    uint64 hash_of(int row) const {
        uint64 hash = 0;
        for (const Part &part : parts_)
            hash = kernels::multiply_and_fold(hash ^ part.hashes[row]);
        return hash;
    }

private:
    Vector<Part> parts_;
};

} // namespace feature_ext::engine
