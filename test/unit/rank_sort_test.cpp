#include "kernels/rank_sort.h"

#include <algorithm>
#include <gtest/gtest.h>
#include <numeric>
#include <random>

namespace feature_ext::kernels {
namespace {

TEST(RankSort, AgreesWithStableSort) {
    std::mt19937_64 random(1);
    for (int trial = 0; trial < 3000; ++trial) {
        std::vector<int64_t> ranks(random() % (trial % 100 == 0 ? 70'000 : 200));
        // From all ties to the whole range, and sometimes a tight cluster beside far outliers.
        const uint64_t shift = random() % 64;
        const bool clustered = random() % 3 == 0;
        for (int64_t &rank : ranks)
            rank = static_cast<int64_t>(random()) >> (clustered ? random() % 64 : shift);
        if (trial % 4 == 1) {
            const auto middle = ranks.begin() + static_cast<ptrdiff_t>(random() % (ranks.size() + 1));
            std::sort(ranks.begin(), middle);
            std::sort(middle, ranks.end());
        }

        constexpr uint32_t first = 7;
        std::vector<uint32_t> expected(ranks.size());
        std::iota(expected.begin(), expected.end(), first);
        std::ranges::stable_sort(expected, {}, [&](uint32_t row) { return ranks[row - first]; });
        std::vector<uint32_t> order(ranks.size());
        sort_by_rank(ranks, first, order.data());
        ASSERT_EQ(order, expected) << "trial " << trial;
    }
}

} // namespace
} // namespace feature_ext::kernels
