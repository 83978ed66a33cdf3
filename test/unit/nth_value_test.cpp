// NthValue against indexing the frame.
#include "kernels/nth_value.h"

#include "sliding_values.h"

#include <optional>

namespace feature_ext::kernels {
namespace {

struct CountedCopies {
    using Value = int64_t;

    Value keep(Value value) const {
        ++*copies;
        return value;
    }
    void discard(Value /*copy*/) const { --*copies; }

    int64_t *copies;
};

std::optional<int64_t> brute_force(const std::deque<int64_t> &frame, int64_t n) {
    const int64_t index = n > 0 ? n - 1 : std::ssize(frame) + n;
    return index >= 0 && index < std::ssize(frame) ? std::optional(frame[index]) : std::nullopt;
}

void check_nth(int64_t n, bool moving) {
    int64_t copies = 0;
    NthValue<CountedCopies> nth({&copies}, moving);
    nth.set_n(n);
    slide_randomly(
        n, moving, integers(0, 1000000), [&](int64_t value) { nth.add(value); },
        [&](int64_t /*value*/) { nth.remove_oldest(); },
        [&](const auto &frame) {
            EXPECT_EQ(nth.get() == nullptr ? std::nullopt : std::optional(*nth.get()), brute_force(frame, n));
            EXPECT_LE(copies, moving || n < 0 ? std::ssize(frame) : 1);
            EXPECT_TRUE(n > 0 || copies + n <= 0);
        });
}

TEST(NthValue, MatchesIndexingAndKeepsNoMoreThanItNeeds) {
    for (const int64_t n : std::initializer_list<int64_t>{INT64_MIN, -100, -2, -1, 0, 1, 2, 100, INT64_MAX}) {
        check_nth(n, false);
        check_nth(n, true);
    }
}

} // namespace
} // namespace feature_ext::kernels
