// Divides the amounts of conversions among the touches that led to them.
//
// Visiting each conversion's touches would be quadratic. But the conversions that a touch takes part in are
// consecutive, so its credit is the difference of two running sums.
#pragma once

#include "kernels/frame.h"
#include "kernels/host.h"

#include <span>

namespace feature_ext::kernels {

struct CreditModel {
    // The weights of the first touch, of all the middle ones together, and of the last. Without these,
    // position does not matter.
    std::optional<std::array<double, 3>> by_position;
    // If positive, a touch weighs half as much for each such time of its age.
    double half_life = 0;
};

struct Conversion {
    Span touches; // not empty; from one conversion to the next, neither bound moves backwards
    double amount;
};

// The touches of one person, in order.
class Touches {
public:
    explicit Touches(const CreditModel &model) : model_(model) {}

    void clear();
    void add(int64_t time);

    const CreditModel &model() const { return model_; }
    // What the earlier touch weighs, if the later one weighs 1.
    long double decay(int64_t earlier, int64_t later) const;
    // What the touches weigh together, if the last of them weighs 1.
    long double weight_of(Span touches) const;

private:
    CreditModel model_;
    Vector<int64_t> times_;
    Vector<long double> weights_; // of a touch and all before it
};

// The credit of each touch. Building this takes time in the number of conversions, not of their touches.
class TouchCredits {
public:
    // There must be at least one conversion.
    TouchCredits(const Touches &touches, std::span<const Conversion> conversions);

    // What the conversions together give a touch that is in one of them.
    double credit(int64_t touch) const;

    Span conversions_with(int64_t touch) const { return covering(touch, 0); }
    // The whole amounts, for a model that does not divide them.
    double total(Span conversions) const { return totals_[conversions.begin] - totals_[conversions.end]; }

private:
    struct ByPosition {
        long double first;
        long double each_middle;
        long double last;
    };

    ByPosition by_position(int64_t conversion) const;
    Span covering(int64_t touch, int64_t margin) const;
    long double from(int64_t conversion, int64_t touch) const;

    const Touches &touches_;
    std::span<const Conversion> conversions_;
    // By conversion, sums over it and all later ones: of the amounts, and of the credit of a touch at the
    // time of its last touch.
    Vector<long double> totals_;
    Vector<long double> credits_;
};

} // namespace feature_ext::kernels
