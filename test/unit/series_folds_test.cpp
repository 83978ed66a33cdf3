// Drawdown and DecayingMean, folded by FoldQueue and RunningFold, against their definitions.
#include "kernels/series_folds.h"

#include "kernels/fold_queue.h"
#include "sliding_values.h"

namespace feature_ext::kernels {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// -1 if there is no value.
double brute_force_drawdown(const std::deque<int64_t> &frame) {
    double fall = -1;
    for (auto earlier = frame.begin(); earlier != frame.end(); ++earlier) {
        if (*earlier >= 0)
            fall = std::max(fall, 0.0);
        for (auto later = earlier; *earlier > 0 && later != frame.end(); ++later) {
            if (*later >= 0)
                fall = std::max(fall, static_cast<double>(*earlier - *later) / static_cast<double>(*earlier));
        }
    }
    return fall;
}

template <bool moving>
void check_drawdown(int64_t low, int64_t high) {
    AggregateFold<Drawdown, double, moving> fold;
    slide_randomly(
        high, moving, integers(low, high), [&](int64_t value) { fold.push(static_cast<double>(value)); },
        [&](int64_t value) { EXPECT_EQ(fold.pop(), value); },
        [&](const auto &frame) {
            const Drawdown::State state = fold.state();
            EXPECT_EQ(state.empty() ? -1 : state.fall, brute_force_drawdown(frame));
        });
}

TEST(Drawdown, MatchesAllPairs) {
    check_drawdown<false>(1000, 2000);
    check_drawdown<true>(-2, 2);
    check_drawdown<true>(-2000, 100000);
}

TEST(Drawdown, IsNanOnlyWhileAnInfinityIsInTheFrame) {
    FoldQueue<Drawdown, double> fold;
    for (const double value : {1.0, infinity, 4.0, -infinity, 3.0})
        fold.push(value);
    fold.pop();
    EXPECT_TRUE(std::isnan(fold.state().fall));
    fold.pop();
    EXPECT_EQ(fold.state().fall, 0.25);
}

template <bool moving>
void check_mean(double decay) {
    AggregateFold<DecayingMean, DecayingMean::Value, moving> fold;
    slide_randomly(
        1, moving, integers(-1000, 1000),
        [&](int64_t value) {
            fold.push({static_cast<double>(value), decay});
        },
        [&](int64_t /*value*/) { fold.pop(); },
        [&](const auto &frame) {
            ASSERT_EQ(fold.state().empty(), frame.empty());
            if (frame.empty())
                return;
            double total = 0;
            double weights = 0;
            double weight = 1;
            for (auto value = frame.rbegin(); value != frame.rend(); ++value, weight *= decay) {
                total += static_cast<double>(*value) * weight;
                weights += weight;
            }
            EXPECT_NEAR(fold.state().mean(), total / weights, 1e-9);
        });
}

TEST(DecayingMean, MatchesTheDefinition) {
    for (const double decay : {0.0, 1e-5, 0.5, 0.99, 1.0}) {
        check_mean<false>(decay);
        check_mean<true>(decay);
    }
}

TEST(DecayingMean, AnInfinityCountsHoweverOldUnlessItsWeightIsZero) {
    for (const double decay : {0.0, 1e-5}) {
        FoldQueue<DecayingMean, DecayingMean::Value> fold;
        fold.push({infinity, decay});
        for (int row = 0; row < 1000; ++row)
            fold.push({2, decay});
        EXPECT_EQ(fold.state().mean(), decay == 0 ? 2 : infinity);
    }
}

TEST(FoldQueue, RefusesToPopFromNothing) {
    EXPECT_THROW((FoldQueue<Drawdown, double>().pop()), std::runtime_error);
}

} // namespace
} // namespace feature_ext::kernels
