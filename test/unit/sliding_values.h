// Drives an aggregate's kernel through random frames, as a window would.
#pragma once

#include <gtest/gtest.h>

#include <deque>
#include <random>

namespace feature_ext::kernels {

// `draw(random)` makes a value. `add` and `remove` are told of each value that comes and goes, and `check` is
// given the whole frame after some of the steps. The frame grows and shrinks by turns, now and then to
// nothing.
template <typename Draw, typename Add, typename Remove, typename Check>
void slide_randomly(uint64_t seed, bool moving, Draw draw, Add add, Remove remove, Check check) {
    std::mt19937_64 random(seed);
    std::deque<decltype(draw(random))> frame;
    for (int phase = 0; phase < (moving ? 12 : 2); ++phase) {
        const size_t target = random() % 3 == 0 ? random() % 3 : random() % 300;
        const uint64_t steps_between_checks = 1 + random() % 8;
        for (int step = 0; step < 400 && !testing::Test::HasFailure(); ++step) {
            if (moving && frame.size() > target) {
                remove(frame.front());
                frame.pop_front();
            } else {
                frame.push_back(draw(random));
                add(frame.back());
            }
            if (random() % steps_between_checks == 0)
                check(frame);
        }
    }
}

// Draws integers from `low` to `high`.
inline auto integers(int64_t low, int64_t high) {
    return [=](std::mt19937_64 &random) { return low + static_cast<int64_t>(random() % (high - low + 1)); };
}

} // namespace feature_ext::kernels
