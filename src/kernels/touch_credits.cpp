#include "kernels/touch_credits.h"

#include <cmath>

namespace feature_ext::kernels {

void Touches::clear() {
    times_.clear();
    weights_.clear();
}

void Touches::add(int64_t time) {
    const int64_t touch = std::ssize(times_);
    times_.push_back(time);
    weights_.push_back(touch == 0 ? 1 : 1 + weights_.back() * decay(touch - 1, touch));
}

long double Touches::decay(int64_t earlier, int64_t later) const {
    if (model_.half_life <= 0)
        return 1;
    const long double age = static_cast<long double>(times_[later]) - times_[earlier];
    return std::exp2(-age / model_.half_life);
}

long double Touches::weight_of(Span touches) const {
    const int64_t before = touches.begin - 1;
    const int64_t last = touches.end - 1;
    return weights_[last] - (before < 0 ? 0 : weights_[before] * decay(before, last));
}

TouchCredits::TouchCredits(const Touches &touches, std::span<const Conversion> conversions)
    : touches_(touches), conversions_(conversions), totals_(conversions.size() + 1),
      credits_(conversions.size() + 1) {
    for (int64_t number = std::ssize(conversions) - 1; number >= 0; --number) {
        check_interrupts_at(number);
        const auto [own, amount] = conversions[number];
        const long double each =
            touches.model().by_position ? by_position(number).each_middle : amount / touches.weight_of(own);
        credits_[number] = each + from(number + 1, own.end - 1);
        totals_[number] = amount + totals_[number + 1];
    }
}

TouchCredits::ByPosition TouchCredits::by_position(int64_t conversion) const {
    auto [first, middle, last] = touches_.model().by_position.value_or(std::array<double, 3>{});
    const int64_t middle_touches = conversions_[conversion].touches.size() - 2;
    if (middle_touches <= 0)
        middle = 0;
    if (first + middle + last == 0)
        first = last = 1;
    const long double unit =
        static_cast<long double>(conversions_[conversion].amount) / (first + middle + last);
    return {first * unit, middle_touches > 0 ? middle * unit / middle_touches : 0, last * unit};
}

// The conversions that have the touch, with at least `margin` others on each side of it.
Span TouchCredits::covering(int64_t touch, int64_t margin) const {
    const auto count = [this](const auto &holds) {
        return std::ranges::partition_point(conversions_, holds, &Conversion::touches) - conversions_.begin();
    };
    return {count([=](Span touches) { return touches.end - margin <= touch; }),
            count([=](Span touches) { return touches.begin + margin <= touch; })};
}

// What a touch would get if it were in this conversion and all later ones.
long double TouchCredits::from(int64_t conversion, int64_t touch) const {
    if (conversion == std::ssize(conversions_))
        return 0;
    return credits_[conversion] * touches_.decay(touch, conversions_[conversion].touches.end - 1);
}

double TouchCredits::credit(int64_t touch) const {
    const Span all = covering(touch, 0);
    const Span inner = touches_.model().by_position ? covering(touch, 1) : all;
    long double credit = inner.empty() ? 0 : from(inner.begin, touch) - from(inner.end, touch);
    // The touch is the last of the conversions before those, and the first of the ones after.
    for (int64_t conversion = all.begin; conversion < inner.begin; ++conversion)
        credit += by_position(conversion).last;
    for (int64_t conversion = inner.end; conversion < all.end; ++conversion)
        credit += by_position(conversion).first;
    return static_cast<double>(credit);
}

} // namespace feature_ext::kernels
