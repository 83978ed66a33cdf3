#include "kernels/frame_fold.h"
#include "kernels/sliding_distinct.h"
#include "random_frames.h"

#include <gtest/gtest.h>
#include <set>

namespace feature_ext::kernels {
namespace {

// Lists the rows that were folded, so that a wrong order shows.
struct Concatenation {
    using State = std::vector<int64_t>;

    static State combine(State earlier, const State &later) {
        earlier.insert(earlier.end(), later.begin(), later.end());
        return earlier;
    }
};

std::vector<int64_t> only(int64_t row) {
    return {row};
}

bool any_row(int64_t /*row*/) {
    return true;
}

TEST(FrameFold, FoldsExactlyTheFrameInOrder) {
    RandomFrames random(1);
    FrameFold<Concatenation> fold;
    for (int trial = 0; trial < 2000; ++trial) {
        fold.reset();
        for (const Frame &frame : random.next_partition(40))
            ASSERT_EQ(fold.over(frame, only), rows_where(frame, any_row)) << "trial " << trial;
    }
}

TEST(GrowingFold, FoldsExactlyTheFrameInOrder) {
    RandomFrames random(2);
    GrowingFold<Concatenation> fold;
    for (int trial = 0; trial < 1000; ++trial) {
        fold.reset();
        for (const Frame &any : random.next_partition(40)) {
            const Frame frame{any.row, any.partition, {any.partition.begin, any.rows.end}, {0, 0}, false};
            ASSERT_EQ(fold.over(frame, only), rows_where(frame, any_row)) << "trial " << trial;
        }
    }
}

TEST(SlidingDistinct, AgreesWithASet) {
    RandomFrames random(3);
    SlidingDistinct distinct;
    for (int trial = 0; trial < 2000; ++trial) {
        std::vector<int64_t> values(50);
        const int64_t kinds = random.between(1, 20);
        for (int64_t &value : values)
            value = random.between(1, kinds);
        const auto nearest = [&](int64_t row, int64_t step, int64_t none) {
            for (int64_t other = row + step; other >= 0 && other < std::ssize(values); other += step) {
                if (values[other] == values[row])
                    return other;
            }
            return none;
        };
        const auto previous = [&](int64_t row) { return nearest(row, -1, SlidingDistinct::never_before); };
        const auto next = [&](int64_t row) { return nearest(row, 1, SlidingDistinct::never_again); };

        distinct.reset();
        for (const Frame &frame : random.next_partition(40)) {
            const std::set<int64_t> expected(values.begin() + frame.rows.begin,
                                             values.begin() + frame.rows.end);
            ASSERT_EQ(distinct.over(frame.rows, previous, next), std::ssize(expected)) << "trial " << trial;
        }
    }
}

} // namespace
} // namespace feature_ext::kernels
