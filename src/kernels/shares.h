// Shares the amounts of conversions among the touches that led to them.
//
// Visiting each conversion's touches would be quadratic. But the conversions that a touch takes part in are
// consecutive, so its credit is the difference of two running sums.
#pragma once

#include "kernels/frame.h"
#include "kernels/host.h"

#include <span>

namespace feature_ext::kernels {

struct ShareModel {
    // The weights of the first touch, of all the middle ones together, and of the last. With none, touches
    // share alike.
    std::optional<std::array<double, 3>> by_position;
    // If positive, a touch weighs half as much for each such time of its age.
    double half_life = 0;
};

struct Conversion {
    Span touches; // not empty; from one conversion to the next, neither bound moves backwards
    double amount;
};

class Shares {
public:
    // `times` are those of the touches, ascending. There must be a conversion.
    Shares(const ShareModel &model, std::span<const int64_t> times, std::span<const Conversion> conversions);

    // What the conversions together give a touch that is in one of them.
    double credit(int64_t touch) const;

    Span conversions_with(int64_t touch) const { return covering(touch, 0); }
    // The whole amounts, for a model that does not divide them.
    double total(Span conversions) const { return totals_[conversions.begin] - totals_[conversions.end]; }

private:
    long double share_by_position(const Conversion &conversion);
    Span covering(int64_t touch, int64_t margin) const;
    long double decay(int64_t earlier_touch, int64_t later_touch) const;
    long double from(int64_t conversion, int64_t touch) const;

    ShareModel model_;
    std::span<const int64_t> times_;
    std::span<const Conversion> conversions_;
    int64_t first_touch_;
    Vector<long double> outer_credits_; // for being a first or last touch, from first_touch_ on
    // Over a conversion and all later ones: the amounts, and the credits of a touch at the time of its last.
    Vector<long double> totals_;
    Vector<long double> credits_;
};

} // namespace feature_ext::kernels
