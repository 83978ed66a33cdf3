// Sums, extremes and moments, grouped at random, against plain loops.
#include "kernels/folds.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

namespace feature_ext::kernels {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double largest = std::numeric_limits<double>::max();

// Their finite sums are exact, so no grouping may change a bit.
const std::vector<double> awkward_floats{0.0, -0.0, 1.5, -1.5, 1024, infinity, -infinity, not_a_number};

class Folds : public testing::Test {
protected:
    static constexpr int rounds = 2000;

    template <typename Number>
    std::vector<Number> draw_from(const std::vector<Number> &pool) {
        std::vector<Number> values(1 + random_() % 8);
        for (Number &value : values)
            value = pool[random_() % pool.size()];
        return values;
    }

    // Splits anywhere, also at the ends, so that the state of no rows takes part.
    template <typename Fold, typename Number>
    typename Fold::State fold(const std::vector<Number> &values) {
        if (values.empty())
            return {};
        if (values.size() == 1 && random_() % 2 == 0)
            return Fold::of(values[0]);
        const auto middle = values.begin() + static_cast<ptrdiff_t>(random_() % (values.size() + 1));
        const auto earlier = fold<Fold, Number>({values.begin(), middle});
        return Fold::combine(earlier, fold<Fold, Number>({middle, values.end()}));
    }

private:
    std::mt19937_64 random_{1};
};

// Tells the zeros apart, but not the NaNs.
uint64_t bits(double value) {
    return std::bit_cast<uint64_t>(std::isnan(value) ? not_a_number : value);
}

bool sorts_before(double a, double b) {
    return !std::isnan(a) && (std::isnan(b) || a < b);
}

TEST_F(Folds, SumOfIntegers) {
    for (int round = 0; round < rounds; ++round) {
        const auto values = draw_from<int64_t>({0, 1, -7, INT32_MAX, INT32_MIN});
        const auto sum = fold<Sum<int64_t>>(values);
        ASSERT_EQ(sum.total, std::accumulate(values.begin(), values.end(), int64_t{0}));
        ASSERT_EQ(sum.count, std::ssize(values));
    }
}

TEST_F(Folds, SumOfFloatsKeepsInfinityNanAndMinusZero) {
    for (int round = 0; round < rounds; ++round) {
        const auto values = draw_from(awkward_floats);
        ASSERT_EQ(bits(fold<Sum<double>>(values).total),
                  bits(std::accumulate(values.begin() + 1, values.end(), values[0])));
    }
}

TEST_F(Folds, OverflowOfFiniteValuesIsAnError) {
    EXPECT_THROW((fold<Sum<double>, double>({largest, largest})), std::runtime_error);
    EXPECT_THROW((fold<Sum<float>, float>({-3e38F, -3e38F})), std::runtime_error);
    EXPECT_THROW((fold<Moments, double>({largest, largest})), std::runtime_error);
    EXPECT_THROW((fold<Moments, double>({1e200, -1e200})), std::runtime_error);
}

TEST_F(Folds, ExtremesOfIntegers) {
    for (int round = 0; round < rounds; ++round) {
        const auto values = draw_from<int64_t>({0, 1, -7, INT64_MAX, INT64_MIN});
        const auto greatest = fold<Extreme<int64_t, true>>(values);
        const auto least = fold<Extreme<int64_t, false>>(values);
        ASSERT_EQ(greatest.value, *std::max_element(values.begin(), values.end()));
        ASSERT_EQ(least.value, *std::min_element(values.begin(), values.end()));
        ASSERT_EQ(least.count, std::ssize(values));
    }
}

TEST_F(Folds, ExtremesOfFloatsPutNanLastAndPreferTheLaterTie) {
    for (int round = 0; round < rounds; ++round) {
        const auto values = draw_from(awkward_floats);
        ASSERT_EQ(bits(fold<Extreme<double, true>>(values).value),
                  bits(*std::max_element(values.rbegin(), values.rend(), sorts_before)));
        ASSERT_EQ(bits(fold<Extreme<double, false>>(values).value),
                  bits(*std::min_element(values.rbegin(), values.rend(), sorts_before)));
    }
}

TEST_F(Folds, MomentsAgreeWithTwoPassesFarFromZero) {
    for (int round = 0; round < rounds; ++round) {
        const auto values = draw_from<double>({1e9, 1e9 + 0.25, 1e9 - 3, 1e9 + 17.5});
        const auto count = static_cast<double>(values.size());
        const double total = std::accumulate(values.begin(), values.end(), 0.0);
        double squared_deviations = 0;
        for (const double value : values)
            squared_deviations += std::pow(value - total / count, 2);

        const auto moments = fold<Moments>(values);
        ASSERT_EQ(moments.count, count);
        ASSERT_EQ(moments.total, total);
        ASSERT_NEAR(moments.squared_deviations, squared_deviations, 1e-4);
    }
}

TEST_F(Folds, MomentsAreNanExactlyIfAValueIsNotFinite) {
    for (int round = 0; round < rounds; ++round) {
        const auto values = draw_from(awkward_floats);
        ASSERT_EQ(std::isnan(fold<Moments>(values).squared_deviations),
                  std::any_of(values.begin(), values.end(), [](double x) { return !std::isfinite(x); }));
    }
}

} // namespace
} // namespace feature_ext::kernels
