// The block map gives each block of the table the generation in which its rows entered the index. The entry
// is `uncovered` if they have not entered it, or if the block has gained or lost a line pointer since.
#pragma once

#include "index/format/pages.h"
#include "pg/function_ref.h"

namespace feature_ext::index {

class BlockMap {
public:
    static constexpr Generation uncovered = 0;
    static constexpr BlockNumber page_entries = page_capacity / sizeof(Generation);
    using Entries = std::array<Generation, page_entries>;

    explicit BlockMap(Relation index) : index_(index) {}

    static uint32 pages_for(BlockNumber heap_blocks) {
        return static_cast<uint32>((uint64{heap_blocks} + page_entries - 1) / page_entries);
    }
    static uint32 pages_in(const Meta &meta);
    // Extends the map until it has an entry for each of `heap_blocks`. The caller must hold the maintenance
    // lock.
    static void grow(Relation index, Meta &meta, BlockNumber heap_blocks);

    // The entries of the blocks from page * page_entries on. Blocks beyond the map are uncovered.
    Entries read(uint32 page);
    // Changes the entries of an existing page atomically. `edit` runs under the buffer lock, and so must not
    // wait.
    void change(uint32 page, FunctionRef<void(Entries &)> edit);
    // Returns false if the block was uncovered already.
    bool uncover(BlockNumber heap_block);
    // Estimates the fraction of the table's blocks that are covered, from a few pages of the map.
    double estimate_coverage(const Meta &meta, BlockNumber heap_blocks);

private:
    BlockNumber locate(uint32 page);

    Relation index_;
    decltype(Meta::map_extents) extents_{}; // a cache; an extent never moves once it exists
};

} // namespace feature_ext::index
