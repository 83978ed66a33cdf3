// SlidingFold against folding each span from scratch.
#include "kernels/sliding_fold.h"

#include <gtest/gtest.h>

#include <random>

namespace feature_ext::kernels {
namespace {

// A polynomial hash: associative but not commutative, so a row that is lost, repeated or out of order shows.
struct Hash {
    struct State {
        uint64_t value = 0;
        uint64_t scale = 1;
    };

    static State of(int64_t position) { return {static_cast<uint64_t>(position) + 1, 0x9E3779B97F4A7C15}; }

    static State combine(State earlier, State later) {
        return {earlier.value * later.scale + later.value, earlier.scale * later.scale};
    }
};

uint64_t brute_force(Span rows) {
    Hash::State state;
    for (int64_t position = rows.begin; position < rows.end; ++position)
        state = Hash::combine(state, Hash::of(position));
    return state.value;
}

template <int64_t block_rows>
void check_random_spans(int64_t longest_step) {
    std::mt19937_64 random(block_rows + longest_step);
    const auto up_to = [&](int64_t limit) { return static_cast<int64_t>(random() % (limit + 1)); };
    SlidingFold<Hash, block_rows> fold;
    for (int partition = 0; partition < 40; ++partition) {
        fold.reset();
        Span rows{up_to(100), 0};
        rows.end = rows.begin + up_to(20 * longest_step);
        const int64_t begin_step = up_to(longest_step);
        const int64_t end_step = up_to(longest_step);
        const auto lift = [&](int64_t position) {
            EXPECT_TRUE(rows.contains(position));
            return Hash::of(position);
        };
        for (int step = 0; step < 60; ++step) {
            ASSERT_EQ(fold.over(rows, lift).value, brute_force(rows))
                << "rows " << rows.begin << " to " << rows.end << " in blocks of " << block_rows;
            rows.begin += up_to(begin_step);
            rows.end = std::max(rows.begin, rows.end + up_to(end_step));
        }
    }
}

TEST(SlidingFold, AgreesWithBruteForceInSmallBlocks) {
    for (const int64_t longest_step : {1, 3, 20}) {
        check_random_spans<1>(longest_step);
        check_random_spans<2>(longest_step);
        check_random_spans<3>(longest_step);
        check_random_spans<16>(longest_step);
    }
}

TEST(SlidingFold, AgreesWithBruteForceInLargeBlocks) {
    check_random_spans<2048>(3);
    check_random_spans<2048>(400);
}

TEST(SlidingFold, ReadsARowAtMostThreeTimesWhateverTheWidth) {
    constexpr int64_t row_count = 20000;
    for (const int64_t width : {1, 7, 16, 17, 5000}) {
        SlidingFold<Hash, 16> fold;
        int64_t reads = 0;
        const auto lift = [&](int64_t position) {
            ++reads;
            return Hash::of(position);
        };
        for (int64_t end = 1; end <= row_count; ++end)
            fold.over({std::max<int64_t>(end - width, 0), end}, lift);
        EXPECT_LE(reads, 3 * row_count) << "width " << width;
    }
}

} // namespace
} // namespace feature_ext::kernels
