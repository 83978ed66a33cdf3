#include "kernels/shares.h"

#include <cmath>

namespace feature_ext::kernels {

Shares::Shares(const ShareModel &model, std::span<const int64_t> times,
               std::span<const Conversion> conversions)
    : model_(model), times_(times), conversions_(conversions),
      first_touch_(conversions.front().touches.begin),
      outer_credits_(conversions.back().touches.end - first_touch_), totals_(conversions.size() + 1),
      credits_(conversions.size() + 1) {
    // Of all the touches so far, where the latest weighs 1.
    Vector<long double> weights(outer_credits_.size(), 1);
    for (int64_t at = 1; at < std::ssize(weights); ++at)
        weights[at] += weights[at - 1] * decay(first_touch_ + at - 1, first_touch_ + at);

    for (int64_t number = std::ssize(conversions) - 1; number >= 0; --number) {
        check_interrupts_at(number);
        const auto [touches, amount] = conversions[number];
        const int64_t last = touches.end - 1;
        long double weight = weights[last - first_touch_];
        if (touches.begin > first_touch_)
            weight -= weights[touches.begin - 1 - first_touch_] * decay(touches.begin - 1, last);
        const long double each = model.by_position ? share_by_position(conversions[number]) : amount / weight;
        credits_[number] = each + from(number + 1, last);
        totals_[number] = amount + totals_[number + 1];
    }
}

// Credits the first and the last touch, and returns what each middle one gets.
long double Shares::share_by_position(const Conversion &conversion) {
    auto [first, middle, last] = model_.by_position.value_or(std::array<double, 3>{});
    const int64_t middle_touches = conversion.touches.size() - 2;
    if (middle_touches <= 0)
        middle = 0;
    if (first + middle + last == 0)
        first = last = 1;
    const long double unit = static_cast<long double>(conversion.amount) / (first + middle + last);
    outer_credits_[conversion.touches.begin - first_touch_] += first * unit;
    outer_credits_[conversion.touches.end - 1 - first_touch_] += last * unit;
    return middle_touches > 0 ? middle * unit / middle_touches : 0;
}

// The conversions that have the touch, with at least `margin` others on each side of it.
Span Shares::covering(int64_t touch, int64_t margin) const {
    const auto count = [this](const auto &holds) {
        return std::ranges::partition_point(conversions_, holds, &Conversion::touches) - conversions_.begin();
    };
    return {count([=](Span touches) { return touches.end - margin <= touch; }),
            count([=](Span touches) { return touches.begin + margin <= touch; })};
}

long double Shares::decay(int64_t earlier_touch, int64_t later_touch) const {
    if (model_.half_life <= 0)
        return 1;
    const long double age = static_cast<long double>(times_[later_touch]) - times_[earlier_touch];
    return std::exp2(-age / model_.half_life);
}

// What a touch would get if it were in this conversion and all later ones.
long double Shares::from(int64_t conversion, int64_t touch) const {
    if (conversion == std::ssize(conversions_))
        return 0;
    return credits_[conversion] * decay(touch, conversions_[conversion].touches.end - 1);
}

double Shares::credit(int64_t touch) const {
    const Span inner = covering(touch, model_.by_position ? 1 : 0);
    const long double shared = inner.empty() ? 0 : from(inner.begin, touch) - from(inner.end, touch);
    return static_cast<double>(outer_credits_[touch - first_touch_] + shared);
}

} // namespace feature_ext::kernels
