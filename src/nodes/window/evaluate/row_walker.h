// Walks a sorted batch a chunk at a time, and finds each row's partition and peers.
#pragma once

#include "engine/sort/sort_key.h"
#include "kernels/frame.h"
#include "nodes/window/engine_names.h"

namespace feature_ext::window {

// Rows are evaluated this many at a time, so that their frames and results stay in the processor's cache.
inline constexpr int chunk_rows = 256;

class RowWalker {
public:
    using Keys = std::span<const SortKey>;

    // `partition_keys` are the window's PARTITION BY keys that are not part of the entity.
    RowWalker(Keys partition_keys, Keys order_keys)
        : partition_keys_(partition_keys), order_keys_(order_keys) {}

    void need_peers() { finds_peers_ = true; }
    void begin(const Batch &batch);
    // Moves to the next chunk. Returns false at the end of the batch.
    bool next_chunk();

    const Batch &batch() const { return *batch_; }
    Keys order_keys() const { return order_keys_; }
    int64 first_row() const { return first_row_; }
    int rows() const { return rows_; }
    // The partition and the peers of each row of the chunk. peers() needs need_peers().
    const kernels::Span *partitions() const { return partitions_.data(); }
    const kernels::Span *peers() const { return peers_.data(); }

    // The first row after `row` that is not its peer, or `limit`.
    int64 end_of_peers(int64 row, int64 limit) const { return end_of_ties(order_keys_, row, limit); }
    // The first row after `row` that is not in its partition, or `limit`.
    int64 end_of_partition(int64 row, int64 limit) const { return end_of_ties(partition_keys_, row, limit); }

private:
    int64 end_of_ties(Keys keys, int64 row, int64 limit) const;

    Keys partition_keys_;
    Keys order_keys_;
    bool finds_peers_ = false;

    const Batch *batch_ = nullptr;
    const int64 *entity_end_ = nullptr;
    int64 first_row_ = 0;
    int rows_ = 0;
    kernels::Span partition_{};
    kernels::Span peer_group_{};
    std::array<kernels::Span, chunk_rows> partitions_{};
    std::array<kernels::Span, chunk_rows> peers_{};
};

} // namespace feature_ext::window
