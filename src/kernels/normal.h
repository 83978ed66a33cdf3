// Standard normal numbers from uniform ones, by the ziggurat method of Marsaglia and Tsang. It is exact, and
// takes a single draw 98.5% of the time.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

namespace feature_ext::kernels {

// Covers the right half of the bell curve with a stack of equal areas. Layer 0 is the base with the tail.
class Ziggurat {
public:
    Ziggurat() noexcept;

    // `uniform()` gives a multiple of 2^-52 in [0, 1).
    template <typename Uniform>
    double draw(const Uniform &uniform) const {
        for (;;) {
            // The low bits choose the layer, and the others a signed place in it.
            const auto bits = static_cast<int64_t>(uniform() * 0x1p52);
            const int64_t layer = bits & (layers - 1);
            const double place = (static_cast<double>(bits >> layer_bits) + 0.5) * 0x1p-43 - 1;
            const double x = place * width_[layer];
            if (std::abs(x) < width_[layer + 1]) [[likely]]
                return x;
            if (layer == 0)
                return std::copysign(draw_tail(uniform), x);
            if (height_[layer] + uniform() * (height_[layer + 1] - height_[layer]) < bell(x))
                return x;
        }
    }

private:
    static constexpr int layer_bits = 8;
    static constexpr int layers = 1 << layer_bits;
    // The only value for which that many layers end exactly at the peak.
    static constexpr double tail_start = 3.6541528853610088;

    static double bell(double x) { return std::exp(-x * x / 2); }

    template <typename Uniform>
    static double draw_tail(const Uniform &uniform) {
        for (;;) {
            const double excess = -std::log(1 - uniform()) / tail_start;
            if (-2 * std::log(1 - uniform()) >= excess * excess)
                return tail_start + excess;
        }
    }

    std::array<double, layers + 1> width_{};
    std::array<double, layers + 1> height_{}; // of each layer's floor
};

} // namespace feature_ext::kernels
