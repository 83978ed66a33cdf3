// Entropy and GreatestCount against their definitions.
#include "kernels/frequencies.h"

#include "sliding_values.h"

#include <map>

namespace feature_ext::kernels {
namespace {

using Counts = std::map<int64_t, int64_t>;

template <typename Statistic, typename Check>
void follow_counts(Statistic &statistic, int64_t values, bool moving, Check check) {
    Counts counts;
    const auto change = [&](int64_t value, int64_t by) {
        statistic.recount(counts[value], counts[value] + by);
        counts[value] += by;
        if (counts[value] == 0)
            counts.erase(value);
    };
    slide_randomly(
        values, moving, integers(1, values), [&](int64_t value) { change(value, 1); },
        [&](int64_t value) { change(value, -1); },
        [&](const auto &frame) { check(counts, std::ssize(frame)); });
}

TEST(Entropy, MatchesTheDefinitionAndKeepsNoTraceOfThePast) {
    for (const int64_t values : {1, 2, 7, 500}) {
        Entropy entropy;
        follow_counts(entropy, values, true, [&](const Counts &counts, int64_t rows) {
            if (rows == 0)
                return;
            Entropy fresh;
            double expected = 0;
            for (const auto &[value, count] : counts) {
                const double share = static_cast<double>(count) / static_cast<double>(rows);
                expected -= share * std::log2(share);
                fresh.recount(0, count);
            }
            EXPECT_NEAR(entropy.bits(rows), expected, 1e-12);
            EXPECT_EQ(entropy.bits(rows), fresh.bits(rows));
        });
    }
}

TEST(Entropy, GivesWholeBitsExactly) {
    for (const int64_t count : {int64_t{1}, int64_t{3}, int64_t{1000003}, int64_t{1} << 50}) {
        for (const int bits : {0, 1, 3}) {
            Entropy entropy;
            for (int value = 0; value < 1 << bits; ++value)
                entropy.recount(0, count);
            EXPECT_EQ(entropy.bits(count << bits), bits);
        }
    }
}

TEST(GreatestCount, FollowsTheCommonestValue) {
    for (const bool moving : {false, true}) {
        for (const int64_t values : {1, 2, 7, 500}) {
            GreatestCount greatest(moving);
            follow_counts(greatest, values, moving, [&](const Counts &counts, int64_t /*rows*/) {
                int64_t expected = 0;
                for (const auto &[value, count] : counts)
                    expected = std::max(expected, count);
                EXPECT_EQ(greatest.count(), expected);
            });
        }
    }
}

} // namespace
} // namespace feature_ext::kernels
