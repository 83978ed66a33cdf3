// Tells by its address whether a stored row is valid, which means that a reader may return it. The rows of a
// heap block are valid in at most one segment.
#pragma once

#include "index/format/schema.h"

#include <bitset>

namespace feature_ext::index {

using OffsetSet = std::bitset<MaxHeapTuplesPerPage + 1>;

class ValidRows {
public:
    // No row is valid at first.
    explicit ValidRows(BlockNumber heap_blocks)
        : states_(heap_blocks, none), first_partial_(heap_blocks / stride + 1) {}

    void set_all(BlockNumber block, int segment) { states_[block] = static_cast<uint8>(segment); }
    void set_none(BlockNumber block) { states_[block] = none; }
    // Blocks must come in ascending order.
    void set_some(BlockNumber block, int segment, const OffsetSet &offsets) {
        Assert(partial_.empty() || partial_.back().block < block);
        if (partial_.empty() || partial_.back().block / stride != block / stride)
            first_partial_[block / stride] = static_cast<uint32>(partial_.size());
        partial_.push_back({block, offsets});
        states_[block] = static_cast<uint8>(segment | is_partial);
    }

    bool has_none(BlockNumber block) const { return states_[block] == none; }
    bool has_all(uint64 block, int segment) const {
        return block < states_.size() && states_[block] == segment;
    }
    bool has(uint64 block, uint64 offset, int segment) const {
        if (block >= states_.size() || states_[block] != (segment | is_partial))
            return has_all(block, segment);
        const OffsetSet &offsets = offsets_in(block);
        return offset < offsets.size() && offsets[offset];
    }

    // Lists the blocks whose valid rows differ between the two, in ascending order.
    Vector<BlockNumber> differences_from(const ValidRows &other) const {
        Vector<BlockNumber> blocks;
        if (partial_.empty() && states_ == other.states_)
            return blocks;
        for (size_t block = 0; block < std::max(states_.size(), other.states_.size()); ++block) {
            const uint8 state = state_of(block);
            if (state != other.state_of(block) ||
                (state != none && (state & is_partial) != 0 && offsets_in(block) != other.offsets_in(block)))
                blocks.push_back(static_cast<BlockNumber>(block));
        }
        return blocks;
    }

    // Counts the blocks whose rows are all valid in this segment.
    BlockNumber whole_blocks(int segment) const {
        return static_cast<BlockNumber>(std::ranges::count(states_, static_cast<uint8>(segment)));
    }
    size_t partial_bytes() const { return partial_.size() * sizeof(PartialBlock); }

private:
    struct PartialBlock {
        BlockNumber block;
        OffsetSet offsets;
    };

    static constexpr uint8 none = 0xFF;
    static constexpr uint8 is_partial = 0x80;
    static constexpr BlockNumber stride = 8;

    uint8 state_of(size_t block) const { return block < states_.size() ? states_[block] : none; }
    const OffsetSet &offsets_in(uint64 block) const {
        const PartialBlock *partial = &partial_[first_partial_[block / stride]];
        while (partial->block != block)
            ++partial;
        return partial->offsets;
    }

    // For each block: `none`, or its segment's number. With `is_partial`, partial_ has the valid offsets.
    Vector<uint8> states_;
    Vector<PartialBlock> partial_;
    Vector<uint32> first_partial_; // for each `stride` blocks: their first entry in partial_
};

} // namespace feature_ext::index
