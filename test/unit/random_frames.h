// Random sequences of frames, of every shape that kernels::Frame allows.
#pragma once

#include "kernels/frame.h"

#include <random>
#include <vector>

namespace feature_ext::kernels {

class RandomFrames {
public:
    explicit RandomFrames(uint64_t seed) : random_(seed) {}

    int64_t between(int64_t least, int64_t most) {
        return least + static_cast<int64_t>(random_() % (most - least + 1));
    }

    bool one_in(int64_t n) { return between(1, n) == 1; }

    // The frames of some of the rows of one partition, which need not start at 0.
    std::vector<Frame> next_partition(int64_t most_rows) {
        const int64_t first = between(0, 5);
        const Span partition{first, first + between(1, most_rows)};
        const int64_t begin_offset = one_in(3) ? -most_rows : offset(most_rows);
        const int64_t end_offset = one_in(3) ? most_rows : offset(most_rows) + 1;
        const int64_t stride = between(1, 4); // over 1, bounds stand still and then jump, as in RANGE
        const int64_t exclusion = between(0, 4);
        const int64_t peers = between(1, 6);
        const int64_t keep_one_in = one_in(2) ? 1 : between(2, 6);

        std::vector<Frame> frames;
        for (int64_t row = partition.begin; row < partition.end; ++row) {
            const int64_t anchor = row - row % stride;
            const int64_t begin = std::clamp(anchor + begin_offset, partition.begin, partition.end);
            const int64_t end = std::clamp(anchor + end_offset, begin, partition.end);
            const int64_t group = row - row % peers;
            const Span peer_rows{std::max(group, partition.begin), std::min(group + peers, partition.end)};
            const Span gaps[] = {{0, 0}, {row, row}, {row, row + 1}, peer_rows, peer_rows};
            if (one_in(keep_one_in))
                frames.push_back({row, partition, {begin, end}, gaps[exclusion], exclusion == 4});
        }
        return frames;
    }

    // One flag for each position up to `count`, as often sparse as dense.
    std::vector<bool> flags(int64_t count) {
        const int64_t rarity = one_in(2) ? between(1, 3) : between(4, 30);
        std::vector<bool> flags(count);
        for (int64_t position = 0; position < count; ++position)
            flags[position] = one_in(rarity);
        return flags;
    }

private:
    int64_t offset(int64_t most_rows) { return one_in(3) ? 0 : between(-most_rows / 4, most_rows / 4); }

    std::mt19937_64 random_;
};

// The rows of the frame that pass a test, in order.
template <typename Test>
std::vector<int64_t> rows_where(const Frame &frame, const Test &test) {
    std::vector<int64_t> rows;
    for (int64_t position = frame.partition.begin; position < frame.partition.end; ++position) {
        if (frame.contains(position) && test(position))
            rows.push_back(position);
    }
    return rows;
}

// A large partition's frame that makes a search look in several places far apart.
inline Frame wide_frame_with_gap(int64_t row, int64_t size) {
    const int64_t peers = size / 10;
    const int64_t group = row - row % peers;
    const Span rows{std::max<int64_t>(row - size / 3, 0), std::min(row + size / 3, size)};
    return {row, {0, size}, rows, {group, group + peers}, true};
}

} // namespace feature_ext::kernels
