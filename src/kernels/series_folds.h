// Folds (see sliding_fold.h) whose result depends on the order of the values.
#pragma once

#include "kernels/folds.h"

#include <algorithm>

namespace feature_ext::kernels {

// The greatest fall from a value to a later one, as a share of the earlier. Negative values are skipped. NaN
// or infinity makes it NaN.
struct Drawdown {
    struct State {
        double peak = -1;
        double trough = 0;
        double fall = 0;

        bool empty() const { return peak < 0; }
    };

    static State of(double value) {
        if (value < 0)
            return {};
        return {value, value, std::isfinite(value) ? 0 : std::numeric_limits<double>::quiet_NaN()};
    }

    static State combine(State earlier, State later) {
        if (later.empty() || std::isnan(earlier.fall))
            return earlier;
        if (earlier.empty() || std::isnan(later.fall))
            return later;
        const double across = earlier.peak > later.trough ? (earlier.peak - later.trough) / earlier.peak : 0;
        return {std::max(earlier.peak, later.peak), std::min(earlier.trough, later.trough),
                std::max({earlier.fall, later.fall, across})};
    }
};

// A mean in which each value multiplies the weights of all earlier ones by its decay, from 0 to 1.
struct DecayingMean {
    struct Value {
        double value;
        double decay;
    };

    struct State {
        Sum<double>::State weighted;
        double weight = 0;
        double decay = 1;

        bool empty() const { return weighted.count == 0; }
        double mean() const { return weighted.total / weight; }
    };

    static State of(Value value) { return {Sum<double>::of(value.value), 1, value.decay}; }

    static State combine(State earlier, State later) {
        if (earlier.empty() || later.decay == 0)
            return later;
        earlier.weighted.total *= later.decay;
        // Were the product to underflow, whether an old NaN or infinity counts would depend on the grouping.
        const double decay = earlier.decay == 0
                                 ? 0
                                 : std::max(earlier.decay * later.decay, std::numeric_limits<double>::min());
        return {Sum<double>::combine(earlier.weighted, later.weighted),
                earlier.weight * later.decay + later.weight, decay};
    }
};

} // namespace feature_ext::kernels
