// Median against sorting, and the order of floats that it is given.
#include "kernels/median.h"

#include "kernels/ordered_bits.h"
#include "sliding_values.h"

namespace feature_ext::kernels {
namespace {

template <typename Draw>
void check_median(Draw draw) {
    Median median;
    slide_randomly(
        1, true, draw, [&](int64_t value) { median.add(value); },
        [&](int64_t value) { median.remove(value); },
        [&](auto frame) {
            ASSERT_EQ(median.size(), std::ssize(frame));
            if (frame.empty())
                return;
            std::sort(frame.begin(), frame.end());
            EXPECT_EQ(median.middle(), std::pair(frame[(frame.size() - 1) / 2], frame[frame.size() / 2]));
        });
}

TEST(Median, MatchesSorting) {
    check_median(integers(0, 1));
    check_median(integers(-20, 20));
    check_median([](auto &random) { return static_cast<int64_t>(random()); });
    check_median([](auto &random) { return random() % 2 == 0 ? INT64_MIN : INT64_MAX; });
    check_median([next = int64_t{0}](auto & /*random*/) mutable { return ++next; });
    check_median([next = int64_t{0}](auto & /*random*/) mutable { return --next; });
}

TEST(Median, DoesNotHoardValuesThatLeft) {
    RemovableHeap heap;
    for (int64_t value = 0; value < 10000; ++value) {
        heap.push(value);
        if (value >= 10)
            heap.remove(value - 10);
        ASSERT_LT(heap.stored().size(), 100U);
    }
}

TEST(Median, RefusesToRemoveFromNothing) {
    EXPECT_THROW(Median().remove(1), std::runtime_error);
}

TEST(OrderedBits, OrderAsPostgresOrdersFloats) {
    using Limits = std::numeric_limits<double>;
    int64_t previous = INT64_MIN;
    for (const double value : {-Limits::infinity(), Limits::lowest(), -1.5, -Limits::denorm_min(), 0.0,
                               Limits::denorm_min(), 1.5, Limits::max(), Limits::infinity()}) {
        EXPECT_LT(previous, to_ordered_bits(value));
        previous = to_ordered_bits(value);
        EXPECT_EQ(from_ordered_bits(previous), value);
    }
    EXPECT_LT(previous, to_ordered_bits(Limits::quiet_NaN()));
    EXPECT_EQ(to_ordered_bits(-Limits::signaling_NaN()), to_ordered_bits(Limits::quiet_NaN()));
    EXPECT_TRUE(std::isnan(from_ordered_bits(to_ordered_bits(Limits::quiet_NaN()))));
    EXPECT_EQ(to_ordered_bits(-0.0), to_ordered_bits(0.0));
}

} // namespace
} // namespace feature_ext::kernels
