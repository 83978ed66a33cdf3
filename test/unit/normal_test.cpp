// The ziggurat against the normal distribution function.
#include "kernels/normal.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numbers>
#include <random>

namespace feature_ext::kernels {
namespace {

double probability_below(double x) {
    return std::erfc(-x / std::numbers::sqrt2) / 2;
}

TEST(Ziggurat, FitsTheNormalDistributionWithAboutOneDraw) {
    constexpr int samples = 4'000'000;
    constexpr int bins = 90; // 0.1 wide; the outermost two run on to infinity
    std::mt19937_64 random(1);
    int64_t draws = 0;
    const auto uniform = [&] {
        ++draws;
        return static_cast<double>(random() >> 12) * 0x1p-52;
    };

    const Ziggurat ziggurat;
    std::array<int, bins> counts{};
    for (int sample = 0; sample < samples; ++sample)
        ++counts[std::clamp(static_cast<int>(std::floor(ziggurat.draw(uniform) * 10)) + bins / 2, 0,
                            bins - 1)];

    double chi_square = 0;
    double below = 0;
    for (int bin = 0; bin < bins; ++bin) {
        const double up_to = bin == bins - 1 ? 1 : probability_below((bin + 1) / 10.0 - bins / 20.0);
        const double expected = samples * (up_to - below);
        chi_square += std::pow(counts[bin] - expected, 2) / expected;
        below = up_to;
    }
    EXPECT_LT(chi_square, 136); // exceeded by chance one time in a thousand
    EXPECT_LT(draws, samples * 1.03);
}

} // namespace
} // namespace feature_ext::kernels
