// The layers of the ziggurat.
#include "kernels/normal.h"

#include <numbers>

namespace feature_ext::kernels {

Ziggurat::Ziggurat() noexcept {
    const double tail_area = std::sqrt(std::numbers::pi / 2) * std::erfc(tail_start / std::numbers::sqrt2);
    const double layer_area = tail_start * bell(tail_start) + tail_area;
    width_[0] = layer_area / bell(tail_start);
    width_[1] = tail_start;
    height_[1] = bell(tail_start);
    for (int layer = 2; layer < layers; ++layer) {
        height_[layer] = height_[layer - 1] + layer_area / width_[layer - 1];
        width_[layer] = std::sqrt(-2 * std::log(height_[layer]));
    }
    height_[layers] = 1;
}

} // namespace feature_ext::kernels
